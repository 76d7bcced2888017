"""The visual branch on COCO photos and 3×3 mosaics of them. Needs the `vision` extra, and `timm`.

Constants are chosen on the mosaics of TUNING_SEEDS. The others are only for measuring.
With QCUEGRAPH_READER_URL and its model and profile set, it also scores 60 mosaic questions at 64 tokens.
"""

import asyncio
import json
import os
import random
import time
from collections import Counter
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from benchmarks.timing import median, ms
from qcuegraph.evaluation import controls
from qcuegraph.evaluation.dataset import load_by_document, load_examples
from qcuegraph.evaluation.harness import open_harness, with_selection
from qcuegraph.evaluation.measures import anls, covers, union_area
from qcuegraph.graph import boxes
from qcuegraph.graph.objects import encode_objects

OUT = Path(os.environ.get("BENCHMARK_CACHE", "qcuegraph-eval"))
CELL, MIN_TARGET = 640, 16
TUNING_SEEDS, FRESH_SEEDS, OTHER_PHOTOS_SEEDS = (0, 1, 2), (3, 4), (5, 6, 7)
MIN_TARGET_SCORE = 0.9  # of DETR's, for its box to be asked about
BASELINE_BOXES, BASELINE_PADDING_PX = 2, 120
ABSENT_THINGS = "zebra snowboard toothbrush violin tractor penguin".split()


def window(observation):
    return [observation.selection.evidence.box]


def regions(observation):
    return observation.selection.regions


def coverage_at_area(cases, shown):
    """`shown` has, for each case, the boxes that the reader sees."""
    pairs = list(zip(cases, shown, strict=True))
    coverage = fmean(covers(seen, case.example.places) for case, seen in pairs)
    area = fmean(union_area(seen) / case.document.graph.page(1).frame.area for case, seen in pairs)
    return f"{coverage:.3f} at {area:.3f}"


def things_in(photos):
    """Model-labelled, by a detector that the service does not use. The set labels only what it asks about."""
    kept = OUT / "detections.json"
    if not kept.exists():
        import transformers

        detector = transformers.pipeline("object-detection", "facebook/detr-resnet-50")
        detector.image_processor.size = {"shortest_edge": 480, "longest_edge": 800}
        found = {path.name: detector(str(path), threshold=0.7) for path in (photos / "files").iterdir()}
        OUT.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(found))
    return json.loads(kept.read_text())


def question_about(thing):
    return f"Where is the {thing['label']}?"


def labelled_targets(photos):
    """By photo, the set's templated questions, each with COCO's box."""
    targets = {}
    for example in load_examples(photos):
        if example.types[0] == "templated":
            targets.setdefault(example.file, []).append((example.question, example.places[0][0]))
    return targets


def other_targets(photos):
    """The same for the photos that have no such question. DETR gives the boxes, of things that it sees once."""
    labelled, targets = labelled_targets(photos), {}
    for name, things in things_in(photos).items():
        if name not in labelled:
            counts = Counter(thing["label"] for thing in things)
            sure = [thing for thing in things if counts[thing["label"]] == 1 and thing["score"] >= MIN_TARGET_SCORE]
            targets[name] = [(question_about(thing), list(thing["box"].values())) for thing in sure]
    return targets


def make_mosaics(photos, targets, seed):
    """Gives the folder of a question set. It asks about a thing only where no other photo of the mosaic holds one."""
    folder, names = OUT / f"mosaics-{seed}", sorted(targets)
    (folder / "files").mkdir(parents=True, exist_ok=True)
    things = things_in(photos)
    asked = {name: {*map(question_about, things[name]), *(question for question, _ in targets[name])} for name in names}
    random.Random(seed).shuffle(names)
    rows = []
    for number in range(len(names) // 9):
        mosaic, chosen = Image.new("RGB", (3 * CELL, 3 * CELL), "gray"), names[9 * number : 9 * number + 9]
        for at, name in enumerate(chosen):
            corner = CELL * (at % 3), CELL * (at // 3)
            mosaic.paste(Image.open(photos / "files" / name), corner)
            for question, box in targets[name]:
                x0, y0, x1, y1 = (edge + shift for edge, shift in zip(box, corner * 2, strict=True))
                if sum(question in asked[other] for other in chosen) == 1 and min(x1 - x0, y1 - y0) >= MIN_TARGET:
                    rows.append({"file": f"{number}.jpg", "question": question, "places": [[[x0, y0, x1, y1]]]})
        mosaic.save(folder / "files" / f"{number}.jpg", quality=95)
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


async def cases_in(harness, folder):
    return await harness.cases(folder, load_by_document(folder))


async def mosaic_cases(harness, photos, targets, seeds):
    return [case for seed in seeds for case in await cases_in(harness, make_mosaics(photos, targets, seed))]


@cache
def plain_detector(name):
    """The model and its processor, as transformers gives them."""
    import transformers

    return transformers.OwlViTForObjectDetection.from_pretrained(name), transformers.AutoProcessor.from_pretrained(name)


def plain_pass(name, image, phrases):
    import torch

    model, processor = plain_detector(name)
    with torch.no_grad():
        return model(**processor(text=[phrases], images=image, return_tensors="pt", truncation=True))


async def baseline(harness, cases):
    """For each case, the top boxes of one transformers pass over the whole image, each padded, with no gate."""
    shown = []
    for _, of_image in groupby(cases, key=lambda case: case.document.key):
        of_image = list(of_image)
        image = (await harness.service.renderer.pixels(of_image[0].document, 1)).convert("RGB")
        phrases = [case.example.question.removeprefix("Where is the ").removesuffix("?") for case in of_image]
        found = plain_pass(harness.service.settings.vision_model, image, phrases)
        centres, sizes = np.hsplit(found.pred_boxes[0].numpy() * np.tile(image.size, 2), 2)
        reach = sizes / 2 + BASELINE_PADDING_PX
        padded = boxes.enclose(boxes.as_quads(np.hstack([centres - reach, centres + reach])), *image.size)
        shown += [boxes.as_boxes(padded[np.argsort(-logits)[:BASELINE_BOXES]]) for logits in found.logits[0].numpy().T]
    return shown


async def coverage(harness, name, cases):
    observations = [await harness.look(case) for case in cases]
    shuffled = [
        await harness.look(case, random.Random(at).choice(cases).example.question, gate=False, branch="visual")
        for at, case in enumerate(cases)
    ]
    ungated = [await harness.look(case, gate=False, branch="visual") for case in cases]
    paper = [await harness.look(case, policy="paper", gate=False, branch="visual") for case in cases]
    plain = await baseline(harness, cases)

    peers = {
        "plain top 2, apart": plain,
        "plain top 2, in one window": [[boxes.union(shown)] for shown in plain],
        "no gate": map(regions, ungated),
        "paper top 2": map(window, paper),
        "shuffled": map(regions, shuffled),
        "anti-region of the paper's": [[controls.anti_region(seen).evidence.box] for seen in paper],
        "centre": [[controls.centre(seen).evidence.box] for seen in ungated],
    }
    score = partial(coverage_at_area, cases)
    full = sum(seen.selection.is_whole_page for seen in observations)
    tokens = fmean(seen.plan.tokens / seen.page_tokens for seen in observations)
    return (
        f"target shown at area, {len(cases)} questions on {name}",
        f"`regions` {score(map(regions, observations))}; `box` {score(map(window, observations))}; "
        f"{full} full views; {tokens:.3f} of the tokens",
        "; ".join(f"{peer} {score(shown)}" for peer, shown in peers.items()),
    )


async def absent_things(harness, name, cases):
    one_for_each_image = {case.document.key: case for case in cases}.values()
    are_full = [
        (await harness.look(case, f"Where is the {thing}?")).selection.is_whole_page
        for case in one_for_each_image
        for thing in ABSENT_THINGS
    ]
    return f"full views for a thing that is absent, {len(are_full)} questions on {name}", f"{fmean(are_full):.3f}", ""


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
    name, image = harness.service.settings.vision_model, await harness.service.renderer.pixels(case.document, 1)
    theirs = median(lambda _: plain_pass(name, image, ["a cup"]), range(4))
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
    photos = data / "photos"
    async with open_harness(OUT) as harness:
        mosaics = await mosaic_cases(harness, photos, labelled_targets(photos), FRESH_SEEDS)
        start = time.perf_counter()
        size = len(encode_objects(await harness.service.detector.objects(mosaics[0].document, 1)))
        rows = [
            (
                "a mosaic's detector pass, models loading",
                f"{ms(time.perf_counter() - start)}, {size / 1e6:.2f} MB stored",
                "",
            )
        ]
        sets = {
            "tuning mosaics": await mosaic_cases(harness, photos, labelled_targets(photos), TUNING_SEEDS),
            "fresh mosaics": mosaics,
            "mosaics of other photos": await mosaic_cases(harness, photos, other_targets(photos), OTHER_PHOTOS_SEEDS),
            "photos as they are": await cases_in(harness, photos),
        }
        for name, cases in sets.items():
            rows += [await coverage(harness, name, cases), await absent_things(harness, name, cases)]
        rows.append(await further_question(harness, mosaics[-1]))
        if harness.has_reader:
            rows.append(await agreement(harness, random.Random(0).sample(mosaics, min(60, len(mosaics)))))
    return rows


def run(data):
    return asyncio.run(measure(data))
