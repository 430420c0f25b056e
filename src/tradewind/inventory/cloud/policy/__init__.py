"""When to read what. There is no I/O here, and no clock: time is an argument."""
