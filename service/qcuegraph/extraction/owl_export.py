"""Exports an OWL-family detector to ONNX, as an image tower and a text tower. Needs the `vision` extra."""

import json
import shutil
import tempfile
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from qcuegraph.errors import BadSetting
from qcuegraph.extraction.owl import FACTS, IMAGE_TOWER, TEXT_TOWER, TOKENIZER, ModelFacts
from qcuegraph.extraction.sessions import CPU, open_session

TOLERANCE = 0.02  # between the export's logits and boxes and those of transformers


def export(name: str, folder: Path) -> None:
    """`name` is a hub name or a local folder. `folder` appears whole or not at all."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=folder.parent))
    except OSError as error:
        raise BadSetting(f"QCUEGRAPH_CACHE_DIR: the detector cannot be written there ({error.strerror}).") from None
    try:
        _write(*_load(name), scratch)
        scratch.chmod(0o755)
        if not folder.exists():
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _load(name: str) -> tuple[Any, Any]:
    """The model and its processor."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModelForZeroShotObjectDetection.from_pretrained(name, attn_implementation="eager")
        processor = transformers.AutoProcessor.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise BadSetting(f"QCUEGRAPH_VISION_MODEL: {name} could not be loaded: {str(error).splitlines()[0]}") from None
    if model.config.model_type not in ("owlvit", "owlv2"):
        raise BadSetting(f"QCUEGRAPH_VISION_MODEL: {name} is not an OWL-ViT or OWLv2 model.")
    return model.eval(), processor


def _write(model: Any, processor: Any, folder: Path) -> None:
    import torch

    facts = ModelFacts(
        side=model.config.vision_config.image_size,
        length=model.config.text_config.max_position_embeddings,
        mean=list(processor.image_processor.image_mean),
        std=list(processor.image_processor.image_std),
        pads=model.config.model_type == "owlv2",
    )
    pixels = torch.randn(1, 3, facts.side, facts.side, generator=torch.Generator().manual_seed(0))
    phrases = ["a cup", "a photo of a red bus"]
    ids = processor.tokenizer(phrases, padding="max_length", max_length=facts.length, return_tensors="pt")["input_ids"]
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        _export_towers(model, pixels, ids[:1], folder)
        _check_export(model, pixels.flip(3), ids[1:], folder)  # on other inputs than those that were traced
    processor.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
    (folder / FACTS).write_text(json.dumps(asdict(facts)))


def _export_towers(model: Any, pixels: Any, phrase_ids: Any, folder: Path) -> None:
    import torch
    from torch.nn.functional import normalize

    class Tower(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

    class ImageTower(Tower):
        def forward(self, pixels: Any) -> Any:
            """The class head is (embedding . phrase + shift) * scale. The scale is folded into the other two."""
            grid = model.image_embedder(pixels)[0]
            features, head = grid.flatten(1, 2), model.class_head
            scale = head.elu(head.logit_scale(features)) + 1
            boxes = model.box_predictor(features, grid)
            embeddings = normalize(head.dense0(features), dim=-1) * scale
            biases = head.logit_shift(features) * scale
            return boxes[0], embeddings[0], biases[0, :, 0]

    class TextTower(Tower):
        def forward(self, phrase_ids: Any) -> Any:
            clip = getattr(model, model.config.model_type)
            pooled = clip.text_model(input_ids=phrase_ids)[1]
            return normalize(clip.text_projection(pooled), dim=-1)

    for tower, example, file in (ImageTower(), pixels, IMAGE_TOWER), (TextTower(), phrase_ids, TEXT_TOWER):
        torch.onnx.export(tower.eval(), (example,), folder / file, input_names=["x"], dynamo=False)


def _check_export(model: Any, pixels: Any, phrase_ids: Any, folder: Path) -> None:
    expected = model(input_ids=phrase_ids, pixel_values=pixels)
    boxes, embeddings, biases = open_session(str(folder / IMAGE_TOWER), CPU).run(None, {"x": pixels.numpy()})
    (phrases,) = open_session(str(folder / TEXT_TOWER), CPU).run(None, {"x": phrase_ids.numpy()})
    logits = embeddings @ phrases[0] + biases
    for got, wanted in (logits, expected.logits[0, :, 0]), (boxes, expected.pred_boxes[0]):
        if not np.allclose(got, wanted.numpy(), atol=TOLERANCE):
            raise BadSetting("QCUEGRAPH_VISION_MODEL: the exported detector disagrees with transformers.")
