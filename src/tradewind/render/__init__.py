"""From a service's files to the objects that it applies."""
