"""Measuring many designs by one method: reports, and the explorer."""
