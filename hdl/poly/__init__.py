"""Units that work on streams of polynomials, and the engine that a scheme makes of them."""
