"""PDFs: their pixels, and as much of their own text as the pixels bear out. PDFium is not thread-safe."""
