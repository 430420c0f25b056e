"""Reading and writing YAML, and the expressions inside it."""
