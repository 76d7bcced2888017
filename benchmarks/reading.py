"""How much of a page's truth gets into its graph, on drawn scans and PDFs. It needs the fonts that .ci/run installs."""

from benchmarks import reading_pdfs, reading_scans


def run(_):
    yield from reading_scans.rows()
    yield from reading_pdfs.rows()
