"""Clusters, their credentials and label selectors."""
