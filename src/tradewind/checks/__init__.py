"""The types of check. Each is a plug-in, found by the entry point group `tradewind.checks`."""
