"""Outside systems: their addresses and credentials, calling them, and notifying them."""
