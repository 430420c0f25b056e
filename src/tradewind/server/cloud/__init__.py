"""Keeping the inventory of cloud accounts: the I/O around the scheduler."""
