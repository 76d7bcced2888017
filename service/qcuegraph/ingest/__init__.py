"""From an uploaded file to a stored graph: admission, jobs, the queue and the pool of worker processes."""
