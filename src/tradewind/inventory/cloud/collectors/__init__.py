"""The kinds that are built in."""
