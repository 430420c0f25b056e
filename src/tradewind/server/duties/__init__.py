"""Background work that one replica at a time may do."""
