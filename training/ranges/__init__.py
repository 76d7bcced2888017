"""Measures the ranges of the tensors in the OCR networks, so that each can be held in bytes."""
