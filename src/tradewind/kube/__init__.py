"""A thin Kubernetes client, and the verbs built on it."""
