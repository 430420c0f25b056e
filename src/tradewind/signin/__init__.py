"""Learning who someone is from an OpenID provider, from GitHub, or from their CI service."""
