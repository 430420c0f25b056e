"""What runs on a stack's virtual machines: `stack signal` and `stack init`."""
