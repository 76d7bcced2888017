"""Resizes a sheet to the very pixels that Pillow's Lanczos filter gives, but with less work.

Pillow resizes each row, and then each column. So a row that repeats another need not be resized: a blank one, or the
green and the blue of a grey one. Four channels also take it only twice as long as one, so it is given the rows and the
columns four at a time, as if they were one image's channels.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.Image import Resampling

from qcuegraph.views.tiled import PageImage
from qcuegraph.views.token_rules import Size

Shades = NDArray[np.uint8]  # (height, width) of one channel

# Pillow shrinks by whole factors first, down to this many times the size. It is quick, and looks alike.
REDUCING_GAP = 3
FOUR_CHANNELS = "CMYK"  # unlike those of RGBA, they have no effect on one another

# Pillow is given any other image as it is.
MIN_SIDE_PX = 64  # a thinner one does not repay being taken apart
MAX_SIDE_PX = 4096  # the copies of a larger one would take much memory
MAX_COLOURED_ROW_SHARE = 0.7  # with more, the rows that are spared do not repay it
COLOUR_SAMPLES = (32, 32)  # across and down, from which that share is told


def resized(image: PageImage, size: Size) -> Image.Image:
    """`image` is in mode L or RGB."""
    if not isinstance(image, Image.Image) or not _is_worth_taking_apart(image.size, size) or _is_colourful(image):
        return image.resize(size, Resampling.LANCZOS, reducing_gap=REDUCING_GAP)
    width, height = size
    rows, places = _distinct_rows([np.asarray(channel) for channel in image.split()])
    rows = _to_width(rows, width)
    first = _to_height(rows[places[0]], height)
    others = [first if (place == places[0]).all() else _to_height(rows[place], height) for place in places[1:]]
    return Image.merge(image.mode, [first, *others])


def _is_colourful(image: Image.Image) -> bool:
    """Whether most of its rows have colour, as a photograph's do."""
    if image.mode == "L":
        return False
    samples = np.asarray(image.resize(COLOUR_SAMPLES, Resampling.NEAREST))
    return bool((samples != samples[:, :, :1]).any(axis=(1, 2)).mean() > MAX_COLOURED_ROW_SHARE)


def _is_worth_taking_apart(old_size: Size, new_size: Size) -> bool:
    """False also where Pillow would do anything but resize the rows and then the columns, and so give other pixels."""
    is_reduced_first = any(old >= 2 * REDUCING_GAP * new for old, new in zip(old_size, new_size, strict=True))
    fewer_columns, fewer_rows = (old - new for old, new in zip(old_size, new_size, strict=True))
    has_columns_first = fewer_rows > max(0, 2 * fewer_columns)  # Pillow's own rule, and the order changes the rounding
    is_middling = min(old_size) >= MIN_SIDE_PX and max(*old_size, *new_size) <= MAX_SIDE_PX
    return is_middling and old_size != new_size and not is_reduced_first and not has_columns_first


def _distinct_rows(channels: list[Shades]) -> tuple[Shades, list[NDArray[np.intp]]]:
    """The rows that must be resized, and for each channel, the place among them of each of its own rows."""
    first, *others = channels
    is_new = np.append(True, (first[1:] != first[:-1]).any(axis=1))
    rows, places = [first[is_new]], [np.cumsum(is_new) - 1]
    for other in others:
        is_new = (other != first).any(axis=1)
        places.append(np.where(is_new, sum(map(len, rows)) + np.cumsum(is_new) - 1, places[0]))
        rows.append(other[is_new])
    return np.vstack(rows), places


def _to_width(rows: Shades, width: int) -> Shades:
    """Each quarter of the rows is a channel."""
    lanes = len(FOUR_CHANNELS)
    quarters = np.vsplit(np.pad(rows, [(0, -len(rows) % lanes), (0, 0)]), lanes)
    packed = Image.merge(FOUR_CHANNELS, [Image.fromarray(quarter) for quarter in quarters])
    packed = packed.resize((width, packed.height), Resampling.LANCZOS)
    return np.vstack([np.asarray(quarter) for quarter in packed.split()])


def _to_height(shades: Shades, height: int) -> Image.Image:
    """Each four pixels of a row are the channels of one."""
    lanes, (old_height, width) = len(FOUR_CHANNELS), shades.shape
    padded = np.pad(shades, [(0, 0), (0, -width % lanes)])
    padded_width = padded.shape[1]
    packed = Image.frombuffer(FOUR_CHANNELS, (padded_width // lanes, old_height), padded, "raw", FOUR_CHANNELS, 0, 1)
    packed = packed.resize((packed.width, height), Resampling.LANCZOS)
    return Image.frombuffer("L", (width, height), packed.tobytes(), "raw", "L", padded_width, 1)
