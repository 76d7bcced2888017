"""From a ranking to what the reader is shown: expand, compose and gate. Pure computation."""
