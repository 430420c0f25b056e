"""The drivers that work through the fleet: objects, clusters and deployments."""
