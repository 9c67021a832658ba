"""Known answers: reading them, making them, and running them through a core."""
