"""Hash functions and ciphers."""
