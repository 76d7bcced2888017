"""Generated pages, as lines with boxes, and questions about them: what the shipped ranker is fitted on."""
