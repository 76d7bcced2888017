"""Runs the exported detector: its image tower once an image, and its text tower once a phrase."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from qcuegraph.extraction.jobs import page_pixels
from qcuegraph.extraction.source import Extractor, Source
from qcuegraph.graph.boxes import Box, Floats, corners, enclose
from qcuegraph.graph.objects import Objects, encode_objects

IMAGE_TOWER, TEXT_TOWER, TOKENIZER, FACTS = "image.onnx", "text.onnx", "tokenizer.json", "facts.json"
REVISION = 1  # raise this when the same image would give other objects
TILED_FROM = 1.6  # times the network's side; a larger image is also seen in four overlapping tiles
TILE = 0.58  # of each side
EDGE = 0.01  # a box this near a tile's inner edge is of something cut in two
MAX_OBJECTS = 1750  # keeps an image's stored objects under a megabyte


def find_objects(source: Source, extractor: Extractor, number: int, folder: Path) -> bytes:
    image = page_pixels(source, extractor, number).convert("RGB")
    width, height = image.size
    tiles: list[Box] = [(0, 0, width, height)]
    if max(width, height) > TILED_FROM * _facts(folder)["side"]:
        across, down = max(1, round(TILE * width)), max(1, round(TILE * height))
        tiles += [(x, y, x + across, y + down) for y in (0, height - down) for x in (0, width - across)]
    parts = [_see(image, tile, folder, extractor) for tile in tiles]
    boxes, embeddings, biases = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    # Patches of background are all alike, so those nearest the average are the ones to drop.
    directions = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
    kept = np.argsort(directions @ directions.mean(axis=0))[:MAX_OBJECTS]
    return encode_objects(Objects(enclose(corners(boxes[kept]), width, height), embeddings[kept], biases[kept]))


def encode_phrase(phrase: str, provider: str, folder: Path) -> Floats:
    length = _facts(folder)["length"]
    ids = _tokenizer(folder).encode(f"a photo of a {phrase}").ids
    ids = [*ids[:-1][: length - 1], ids[-1]]
    tokens = np.array([ids + [0] * (length - len(ids))], np.int64)
    return np.asarray(_session(folder / TEXT_TOWER, provider, 1).run(None, {"x": tokens})[0][0])


def _see(image: Image.Image, tile: Box, folder: Path, extractor: Extractor) -> tuple[Floats, Floats, Floats]:
    facts, part = _facts(folder), image.crop(tile)
    square = (facts["side"],) * 2
    extent = np.array((max(part.size),) * 2 if facts["pads"] else part.size)
    part = ImageOps.pad(part, square, color="gray", centering=(0, 0)) if facts["pads"] else part.resize(square)
    tensor = ((np.asarray(part) / 255 - facts["mean"]) / facts["std"]).transpose(2, 0, 1)[None].astype(np.float32)
    found, embeddings, biases = _session(folder / IMAGE_TOWER, extractor.provider, extractor.threads).run(
        None, {"x": tensor}
    )
    boxes = (
        np.hstack([found[:, :2] - found[:, 2:] / 2, found[:, :2] + found[:, 2:] / 2]) * np.tile(extent, 2)
        + tile[:2] * 2
    )
    inner = np.array(tile) != (0, 0, *image.size)
    whole = ~(((boxes - tile) * [1, 1, -1, -1] < EDGE * np.tile(extent, 2)) & inner).any(axis=1)
    return boxes[whole], embeddings[whole], biases[whole]


@cache
def _facts(folder: Path) -> Any:
    return json.loads((folder / FACTS).read_bytes())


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
