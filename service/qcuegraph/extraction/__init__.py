"""File in, page graphs out. Runs in worker processes."""
