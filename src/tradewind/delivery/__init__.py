"""Services, versions, placements and rollouts."""
