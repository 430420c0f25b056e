"""The REST API and the agents' endpoint."""
