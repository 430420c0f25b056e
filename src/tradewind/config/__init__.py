"""The fleet's layered config, and the sealed secrets in it."""
