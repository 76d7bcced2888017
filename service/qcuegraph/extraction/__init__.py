"""From a file to its pages' lines and ink. It runs in worker processes."""
