"""Polynomial arithmetic on one butterfly, with coefficients that travel a bit at a time."""
