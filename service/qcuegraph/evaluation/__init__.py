"""Measuring the product on a question set, and fitting a scorer on one."""
