"""Rollouts: planning waves, carrying them out, and undoing them."""
