"""Fits the layers that tell where the OCR engine meets a letter that it cannot give."""
