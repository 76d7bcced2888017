"""Runs the exported object detector: its image tower once an image, and its text tower once a phrase."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from qcuegraph.extraction.large_pages import overview
from qcuegraph.extraction.pages import open_page
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.graph.boxes import Box, Floats, as_quads, enclose
from qcuegraph.graph.objects import Objects, encode_objects

IMAGE_TOWER, TEXT_TOWER, TOKENIZER, FACTS = "image.onnx", "text.onnx", "tokenizer.json", "facts.json"
REVISION = 1  # raise this when the same image would give other objects
TILED_FROM = 1.6  # times the network's side; a larger image is also seen in four overlapping tiles
TILE_SHARE = 0.58  # of each side of the image
CUT_MARGIN = 0.01  # of a tile's side. A box this near an inner edge is of something cut in two
MAX_OBJECTS = 1750  # keeps an image's stored objects under a megabyte
# A phrase is embedded in each of these, and the mean is taken. Alone, the first misses more small things, and the
# second scores things that are absent too highly. The gate's least score is chosen for the two together.
PROMPTS = ("a photo of a {}", "{}")


@dataclass(frozen=True)
class ModelFacts:
    """What the towers expect of their inputs. It is saved beside them, as FACTS."""

    side: int  # of the square image, in pixels
    length: int  # of a phrase, in the tokenizer's ids
    mean: list[float]  # of each colour, by which pixels are normalised
    std: list[float]
    pads: bool  # whether an image is padded to the square, or else stretched


def find_objects(source: Source, extraction: ExtractionSettings, number: int, folder: Path) -> bytes:
    """The stored form of the objects on a page. `folder` holds the export."""
    with open_page(source, extraction, number) as page:
        image = overview(page).convert("RGB")
    width, height = image.size
    tiles: list[Box] = [(0, 0, width, height)]
    if max(width, height) > TILED_FROM * _facts(folder).side:
        across, down = max(1, round(TILE_SHARE * width)), max(1, round(TILE_SHARE * height))
        tiles += [(x, y, x + across, y + down) for y in (0, height - down) for x in (0, width - across)]
    by_tile = [_find_in_tile(image, tile, folder, extraction) for tile in tiles]
    boxes, embeddings, biases = (np.concatenate(arrays) for arrays in zip(*by_tile, strict=True))
    # Patches of background are all alike, so those nearest the average are the ones to drop.
    directions = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
    kept = np.argsort(directions @ directions.mean(axis=0))[:MAX_OBJECTS]
    on_page = as_quads(boxes[kept] * np.tile(np.divide(page.size, image.size), 2))
    return encode_objects(Objects(enclose(on_page, *page.size), embeddings[kept], biases[kept]))


def embed_phrase(phrase: str, provider: str, folder: Path) -> Floats:
    """The vector that objects' embeddings are multiplied with. A long phrase is cut short."""
    return np.asarray(np.mean([_embed_text(prompt.format(phrase), provider, folder) for prompt in PROMPTS], axis=0))


def _embed_text(text: str, provider: str, folder: Path) -> Floats:
    length = _facts(folder).length
    *ids, end_of_text = _tokenizer(folder).encode(text).ids
    ids = [*ids[: length - 1], end_of_text]
    padded = np.array([ids + [0] * (length - len(ids))], np.int64)
    (embeddings,) = _session(folder / TEXT_TOWER, provider, 1).run(None, {"x": padded})
    return np.asarray(embeddings[0])


def _find_in_tile(
    image: Image.Image, tile: Box, folder: Path, extraction: ExtractionSettings
) -> tuple[Floats, Floats, Floats]:
    """The boxes, in the image's pixels, the embeddings and the biases of the objects that the tile holds whole."""
    facts, part = _facts(folder), image.crop(tile)
    if facts.pads:
        covered = (max(part.size),) * 2  # the pixels of the image that the network's square stands for
        square = ImageOps.pad(part, (facts.side, facts.side), color="gray", centering=(0, 0))
    else:
        covered = part.size
        square = part.resize((facts.side, facts.side))
    tensor = ((np.asarray(square) / 255 - facts.mean) / facts.std).transpose(2, 0, 1)[None].astype(np.float32)
    session = _session(folder / IMAGE_TOWER, extraction.provider, extraction.threads)
    found, embeddings, biases = session.run(None, {"x": tensor})

    centres, sizes = found[:, :2], found[:, 2:]  # as shares of the square
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]) * np.tile(covered, 2) + np.tile(tile[:2], 2)
    distances_to_edges = (boxes - tile) * [1, 1, -1, -1]
    is_inner_edge = np.array(tile) != (0, 0, *image.size)
    is_whole = ~((distances_to_edges < CUT_MARGIN * np.tile(covered, 2)) & is_inner_edge).any(axis=1)
    return boxes[is_whole], embeddings[is_whole], biases[is_whole]


@cache
def _facts(folder: Path) -> ModelFacts:
    return ModelFacts(**json.loads((folder / FACTS).read_bytes()))


@cache
def _tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.no_padding()
    return tokenizer


@cache
def _session(path: Path, provider: str, threads: int) -> Any:
    from qcuegraph.extraction.sessions import open_session

    return open_session(str(path), provider, threads)
