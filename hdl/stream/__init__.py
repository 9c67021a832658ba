"""Streams, memories and control that every core shares."""
