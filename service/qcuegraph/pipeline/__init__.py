"""The use cases, with their adapters passed in."""
