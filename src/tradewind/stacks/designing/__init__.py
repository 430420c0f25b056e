"""What the designer asks of the server: types, and a template's faults."""
