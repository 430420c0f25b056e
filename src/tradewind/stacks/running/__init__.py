"""Carrying out one operation: its plan, the changes, and their rollback."""
