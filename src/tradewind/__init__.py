"""A control plane that ships services to fleets of Kubernetes clusters."""

__version__ = "0.1.0.dev0"
