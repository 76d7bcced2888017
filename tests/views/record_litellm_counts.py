"""Writes litellm_counts.csv: what LiteLLM says that images cost the hosted readers.

LiteLLM would downgrade a package that the service uses, so run this in an environment of its own:

    LITELLM_LOCAL_MODEL_COST_MAP=True python tests/views/record_litellm_counts.py
"""

import base64
import random
import struct
from importlib.metadata import version
from pathlib import Path

from litellm.litellm_core_utils.token_counter import estimate_image_tokens

MODELS = {
    "gpt-4o gpt-4.1 gpt-4o-mini gpt-5 gpt-5.1 o3": "auto low",
    "gpt-4.1-mini gpt-5.2": "auto low",
    "gpt-5.4 gpt-5.5 gpt-5.6-sol gpt-6-astra": "auto low high original",
    "claude-sonnet-4-5 claude-opus-4-7": "auto",
}
READERS = [
    (model, detail) for models, details in MODELS.items() for model in models.split() for detail in details.split()
]
EDGE_SIZES = [
    (1, 1), (32, 33), (512, 512), (513, 512), (768, 2048), (769, 2049), (1024, 1024), (1092, 1092), (1093, 1092),
    (1568, 784), (1600, 1600), (1601, 1600), (1700, 2200), (2576, 1449), (3200, 3201), (4096, 1025), (20, 3000),
    (6001, 400), (9000, 9000), (12000, 90),
]  # fmt: skip


def png_header(width, height):
    header = b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sII", 13, b"IHDR", width, height)
    return "data:image/png;base64," + base64.b64encode(header).decode()


def record(path, random_sizes):
    chance = random.Random(0)
    sizes = EDGE_SIZES + [(chance.randint(30, 4500), chance.randint(30, 4500)) for _ in range(random_sizes)]
    rows = [["width", "height", *(f"{model} {detail}" for model, detail in READERS)]]
    for size in sizes:
        rows.append([*size, *(estimate_image_tokens(model, png_header(*size), detail) for model, detail in READERS)])
    lines = [f"# estimate_image_tokens of LiteLLM {version('litellm')}", *(",".join(map(str, row)) for row in rows)]
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    record(Path(__file__).with_name("litellm_counts.csv"), random_sizes=100)
