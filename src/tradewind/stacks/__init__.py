"""Infrastructure from templates."""
