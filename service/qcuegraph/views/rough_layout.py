"""A page's layout as its lines suggest it, which is enough to say about what its compact view would cost."""

from qcuegraph.graph.layout import Band, Layout, merged
from qcuegraph.graph.page import Page

# In text heights.
LETTER_HEIGHT = 0.53
ROW_GAP, COLUMN_GAP = 0.2, 0.5  # that stay on each side of the ink


def rough_layout(page: Page) -> Layout:
    """It spares a PDF's page from being drawn. It knows nothing of pictures, and so errs towards a cheaper page."""
    down, across = round(ROW_GAP * page.text_height), round(COLUMN_GAP * page.text_height)
    boxes = page.letter_boxes.tolist()
    rows = merged((top - down, bottom + down) for _, top, _, bottom in boxes)
    columns = merged((left - across, right + across) for left, _, right, _ in boxes)
    letter_px = LETTER_HEIGHT * page.text_height
    return Layout(page.frame.upright_size, [Band(rows, columns, letter_px)], letter_px)
