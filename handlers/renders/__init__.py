"""Buying pictures, showing their progress, and delivering them."""
