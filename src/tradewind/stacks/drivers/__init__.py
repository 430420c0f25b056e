"""Drivers: one for each family of resource types. None knows of another."""
