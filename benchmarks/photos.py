"""The visual branch on COCO photos and 3×3 mosaics of them. Needs the `vision` extra, and `timm`.

With QCUEGRAPH_READER_URL and its model and profile set, it also scores 60 mosaic questions at 64 tokens.
"""

import asyncio
import json
import os
import random
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

from PIL import Image

from benchmarks.timing import median, ms
from qcuegraph.evaluation import controls
from qcuegraph.evaluation.dataset import load_examples
from qcuegraph.evaluation.harness import open_harness, with_selection
from qcuegraph.evaluation.measures import anls, covers, union_area
from qcuegraph.graph import boxes
from qcuegraph.graph.objects import encode_objects

OUT = Path(os.environ.get("BENCHMARK_CACHE", "qcuegraph-eval"))
CELL, MIN_TARGET = 640, 16


def window(observation):
    return [observation.selection.evidence.box]


def coverage_at_area(observations, cases, shown):
    """`shown` gives the boxes that the reader sees of an observation."""
    coverage = fmean(covers(shown(seen), case.example.places) for seen, case in zip(observations, cases, strict=True))
    area = fmean(union_area(shown(seen)) / seen.page.frame.area for seen in observations)
    return f"{coverage:.3f} at {area:.3f}"


def things_in(photos, names):
    """Model-labelled, by a detector that the service does not use. The set labels only what it asks about."""
    cache = OUT / "things.json"
    if not cache.exists():
        import transformers

        detector = transformers.pipeline("object-detection", "facebook/detr-resnet-50")
        detector.image_processor.size = {"shortest_edge": 480, "longest_edge": 800}
        found = {
            name: [each["label"] for each in detector(str(photos / "files" / name), threshold=0.7)] for name in names
        }
        cache.write_text(json.dumps(found))
    return json.loads(cache.read_text())


def make_mosaics(photos, folder):
    """Asks about a thing only where no other photo of the mosaic holds one."""
    examples = [example for example in load_examples(photos) if example.types[0] == "templated"]
    names = sorted({example.file for example in examples})
    (folder / "files").mkdir(parents=True, exist_ok=True)
    asked = {name: {f"Where is the {thing}?" for thing in things} for name, things in things_in(photos, names).items()}
    for example in examples:
        asked[example.file].add(example.question)
    random.Random(0).shuffle(names)
    rows = []
    for number in range(len(names) // 9):
        mosaic, chosen = Image.new("RGB", (3 * CELL, 3 * CELL), "gray"), names[9 * number : 9 * number + 9]
        for at, name in enumerate(chosen):
            corner = CELL * (at % 3), CELL * (at // 3)
            mosaic.paste(Image.open(photos / "files" / name), corner)
            for each in (example for example in examples if example.file == name):
                x0, y0, x1, y1 = (edge + shift for edge, shift in zip(each.places[0][0], corner * 2, strict=True))
                if sum(each.question in asked[other] for other in chosen) == 1 and min(x1 - x0, y1 - y0) >= MIN_TARGET:
                    rows.append({"file": f"{number}.jpg", "question": each.question, "places": [[[x0, y0, x1, y1]]]})
        mosaic.save(folder / "files" / f"{number}.jpg", quality=95)
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))


async def coverage(harness, name, cases):
    observations = [await harness.look(case) for case in cases]
    shuffled = [
        await harness.look(case, random.Random(at).choice(cases).example.question, gate=False, branch="visual")
        for at, case in enumerate(cases)
    ]
    ungated = [await harness.look(case, gate=False, branch="visual") for case in cases]
    paper = [await harness.look(case, policy="paper", gate=False, branch="visual") for case in cases]

    peers = {
        "no gate": coverage_at_area(ungated, cases, window),
        "paper top 2": coverage_at_area(paper, cases, window),
        "shuffled": coverage_at_area(shuffled, cases, window),
        "anti-region": coverage_at_area(ungated, cases, lambda seen: [controls.anti_region(seen).evidence.box]),
        "centre": coverage_at_area(ungated, cases, lambda seen: [controls.centre(seen).evidence.box]),
    }
    full = sum(seen.selection.is_whole_page for seen in observations)
    return (
        f"target in `box` at area, {len(cases)} questions on {name}",
        f"{coverage_at_area(observations, cases, window)}, {full} full views",
        "; ".join(map(" ".join, peers.items())),
    )


async def agreement(harness, cases):
    scores = Counter()
    for case in cases:
        question = case.example.question.replace("Where is the", "What color is the")
        ours, shrunken = [
            await harness.look(case, question, max_image_tokens=64, view=view) for view in ("auto", "full")
        ]
        focused = await harness.look(case, question, gate=False, branch="visual")
        target = tuple(map(round, case.example.places[0][0]))
        margin = max(24, (target[2] - target[0]) // 4)
        truth = await harness.answer_from(
            with_selection(
                focused, controls.window(focused, boxes.pad(target, margin, margin, 3 * CELL, 3 * CELL)), "window", 64
            ),
            question,
        )
        for name, seen in ("ours", ours), ("shrunken", shrunken):
            scores[name] += anls(await harness.answer_from(seen, question), [truth]) / len(cases)
    return (
        f"agreement with the true crop's answer, {len(cases)} colour questions, 64 tokens",
        f"{scores['ours']:.3f}",
        f"shrunken mosaic {scores['shrunken']:.3f}",
    )


async def further_question(harness, case):
    import torch
    import transformers

    name, image = harness.service.settings.vision_model, await harness.service.renderer.pixels(case.document, 1)
    model, processor = (
        transformers.OwlViTForObjectDetection.from_pretrained(name),
        transformers.AutoProcessor.from_pretrained(name),
    )
    with torch.no_grad():
        theirs = median(lambda _: model(**processor(text=[["a cup"]], images=image, return_tensors="pt")), range(4))
    taken = []
    for thing in "walrus kettle ladder violin tractor lantern anchor".split() * 2:
        start = time.perf_counter()
        await harness.look(case, f"Where is the {thing}?")
        taken.append(time.perf_counter() - start)
    new, known = sorted(taken[:7])[3], sorted(taken[7:])[3]
    return (
        "a further question on a known photo",
        f"new phrase {ms(new)}, {theirs / new:.0f}×; known phrase {ms(known)}",
        f"one transformers pass {ms(theirs)}",
    )


async def measure(data):
    make_mosaics(data / "photos", OUT / "mosaics")
    async with open_harness(OUT) as harness:
        mosaics = await harness.cases(OUT / "mosaics")
        start = time.perf_counter()
        size = len(encode_objects(await harness.service.detector.objects(mosaics[0].document, 1)))
        rows = [
            (
                "a mosaic's detector pass, models loading",
                f"{ms(time.perf_counter() - start)}, {size / 1e6:.2f} MB stored",
                "",
            )
        ]
        rows += [await coverage(harness, "mosaics", mosaics), await further_question(harness, mosaics[-1])]
        if harness.has_reader:
            rows.append(await agreement(harness, random.Random(0).sample(mosaics, min(60, len(mosaics)))))
        rows.append(await coverage(harness, "photos as they are", await harness.cases(data / "photos")))
    return rows


def run(data):
    return asyncio.run(measure(data))
