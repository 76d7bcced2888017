"""Where originals and graphs are kept: Redis, or this process."""
