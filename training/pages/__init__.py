"""Generated pages, as lines with boxes, and questions about them: what the shipped ranker is fitted on.

The numbers in this package are the chances and ranges of random choices. They are meant to be varied, not exact.
Alternatives are written in one string, parted by "|".
"""
