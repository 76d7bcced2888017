"""Pixels in, a page's `Layout` out, without OCR. Lengths are in letter heights: that of a capital or a digit."""
