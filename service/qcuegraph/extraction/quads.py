"""Measures and cuts out quads: boxes that may be tilted, as (n, 4, 2) corners clockwise from the top left."""

import cv2
import numpy as np

from qcuegraph.graph.boxes import Floats, Frame, sides, transformed

TOP_LEFT, TOP_RIGHT, BOTTOM_RIGHT, BOTTOM_LEFT = range(4)
TRANSPOSED = [TOP_LEFT, BOTTOM_LEFT, BOTTOM_RIGHT, TOP_RIGHT]  # the corners, once x and y have changed places
TALL_LINE_ASPECT = 1.5  # height over width, from which a line may run up or down
MIN_LINE_ASPECT = 2  # length over thickness, from which a quad is a line of text and not a single character


def boxes_around(quads: Floats) -> Floats:
    """The (n, 4) level boxes that hold them."""
    return np.hstack([quads.min(axis=1), quads.max(axis=1)])


def line_thickness(quads: Floats) -> float:
    """The median of their shorter sides, and at least a pixel."""
    return max(1.0, float(np.median(np.minimum(*sides(quads)))))


def part_of(quad: Floats, start: float, end: float) -> Floats:
    """The stretch of one quad between two shares of its width."""
    left, right = (
        quad[[TOP_LEFT, TOP_LEFT, BOTTOM_LEFT, BOTTOM_LEFT]],
        quad[[TOP_RIGHT, TOP_RIGHT, BOTTOM_RIGHT, BOTTOM_RIGHT]],
    )
    return np.asarray(left + (right - left) * np.array([[start], [end], [end], [start]]), np.float32)


def cut_out(pixels: np.ndarray, quad: Floats) -> np.ndarray:
    """The pixels inside one quad, as a level strip."""
    width, height = (max(1.0, side.item()) for side in sides(quad[None]))
    level = np.array([[0, 0], [width, 0], [0, height]], np.float32)
    affine = cv2.getAffineTransform(quad[[TOP_LEFT, TOP_RIGHT, BOTTOM_LEFT]], level)
    return cv2.warpAffine(pixels, affine, (int(width), int(height)), borderMode=cv2.BORDER_REPLICATE)


def cut_out_sharp(pixels: np.ndarray, quad: Floats, margin: float) -> np.ndarray:
    """As `cut_out`, with a margin in heights of the quad. It starts on a whole pixel, so a level one is not blurred."""
    width, height = (max(1.0, side.item()) for side in sides(quad[None]))
    across, down = (quad[TOP_RIGHT] - quad[TOP_LEFT]) / width, (quad[BOTTOM_LEFT] - quad[TOP_LEFT]) / height
    margin_px = margin * height
    to_page = np.column_stack([across, down, np.floor(quad[TOP_LEFT] - (across + down) * margin_px)])
    size = round(width + 2 * margin_px), round(height + 2 * margin_px)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, to_page, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def from_upright(quads: Floats, frame: Frame) -> Floats:
    """Quads on the upright page, moved back to the page as a viewer shows it."""
    return transformed(quads, cv2.invertAffineTransform(frame.to_upright))
