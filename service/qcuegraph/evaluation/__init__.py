"""Measuring the product on a question set, and fitting its scorers."""
