"""A study's config: reading it, validating it, and its schema."""
