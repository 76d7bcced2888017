"""Exports an OWL-family detector to ONNX, as an image tower and a text tower. Needs the `vision` extra."""

import json
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from qcuegraph.errors import BadSetting
from qcuegraph.extraction.owl import FACTS, IMAGE_TOWER, TEXT_TOWER, TOKENIZER
from qcuegraph.extraction.sessions import CPU, open_session

TOLERANCE = 0.02  # between the export's logits and boxes and those of transformers


def export(name: str, folder: Path) -> None:
    """`name` is a hub name or a local folder. `folder` appears whole or not at all."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=folder.parent))
    except OSError as error:
        raise BadSetting(f"QCUEGRAPH_CACHE_DIR: the detector cannot be written there ({error.strerror}).") from None
    try:
        try:
            model = transformers.AutoModelForZeroShotObjectDetection.from_pretrained(name, attn_implementation="eager")
            processor = transformers.AutoProcessor.from_pretrained(name)
        except (OSError, ValueError) as error:
            raise BadSetting(
                f"QCUEGRAPH_VISION_MODEL: {name} could not be loaded: {str(error).splitlines()[0]}"
            ) from None
        if model.config.model_type not in ("owlvit", "owlv2"):
            raise BadSetting(f"QCUEGRAPH_VISION_MODEL: {name} is not an OWL-ViT or OWLv2 model.")
        _write(model.eval(), processor, scratch)
        scratch.chmod(0o755)
        if not folder.exists():
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _write(model: Any, processor: Any, folder: Path) -> None:
    import torch

    class Tower(torch.nn.Module):  # type: ignore[misc]
        def __init__(self, forward: Any) -> None:
            super().__init__()
            self.model, self.forward = model, forward

    def see(pixels: Any) -> Any:
        """The class head is (embedding . phrase + shift) * scale. The scale is folded into the other two."""
        grid = model.image_embedder(pixels)[0]
        features, head = grid.flatten(1, 2), model.class_head
        scale = head.elu(head.logit_scale(features)) + 1
        embeddings = torch.nn.functional.normalize(head.dense0(features), dim=-1)
        return (
            model.box_predictor(features, grid)[0],
            (embeddings * scale)[0],
            (head.logit_shift(features) * scale)[0, :, 0],
        )

    def name(tokens: Any) -> Any:
        clip = getattr(model, model.config.model_type)
        return torch.nn.functional.normalize(clip.text_projection(clip.text_model(input_ids=tokens)[1]), dim=-1)

    side, length = model.config.vision_config.image_size, model.config.text_config.max_position_embeddings
    pixels = torch.randn(1, 3, side, side, generator=torch.Generator().manual_seed(0))

    def tokens(phrase: str) -> Any:
        return processor.tokenizer([phrase], padding="max_length", max_length=length, return_tensors="pt")["input_ids"]

    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        for tower, example, file in (see, pixels, IMAGE_TOWER), (name, tokens("a cup"), TEXT_TOWER):
            torch.onnx.export(Tower(tower).eval(), (example,), folder / file, input_names=["x"], dynamo=False)
        other = tokens("a photo of a red bus")
        expected = model(input_ids=other, pixel_values=pixels.flip(3))
    boxes, embeddings, biases = open_session(str(folder / IMAGE_TOWER), CPU).run(None, {"x": pixels.flip(3).numpy()})
    phrase = open_session(str(folder / TEXT_TOWER), CPU).run(None, {"x": other.numpy()})[0][0]
    for got, wanted in (embeddings @ phrase + biases, expected.logits[0, :, 0]), (boxes, expected.pred_boxes[0]):
        if not np.allclose(got, wanted.numpy(), atol=TOLERANCE):
            raise BadSetting("QCUEGRAPH_VISION_MODEL: the exported detector disagrees with transformers.")
    processor.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
    images = processor.image_processor
    facts = {"side": side, "length": length, "mean": list(images.image_mean), "std": list(images.image_std)}
    (folder / FACTS).write_text(json.dumps(facts | {"pads": model.config.model_type == "owlv2"}))
