"""`qcuegraph calibrate`: measures the text size that a reader needs, and what an image costs it."""
