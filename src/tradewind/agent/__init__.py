"""Makes one cluster match its desired state."""

# The namespace of the agent, its credential and its records.
HOME = "tradewind-system"
