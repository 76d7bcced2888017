"""From a file to its pages' lines and ink. Whatever needs OCR or PDFium runs in worker processes."""
