"""Pillow's own limit on pixels belongs to the whole process, so a program that imports Q-CueGraph keeps it."""

import warnings

from PIL import Image


def lift_pillows_limit() -> None:
    """For the command line and the workers, where QCUEGRAPH_MAX_MEGAPIXELS takes its place."""
    Image.MAX_IMAGE_PIXELS = None
    warnings.filterwarnings("ignore", module=r"PIL\.")  # about metadata; faults in the pixels raise
