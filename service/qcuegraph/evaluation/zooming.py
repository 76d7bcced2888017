"""The paper's native self-zoom: the reader sees the page, names a box, and answers from that crop alone."""

from qcuegraph.evaluation.harness import Case, Harness
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.pipeline.showing import Showing
from qcuegraph.reader.prompt import Prompt
from qcuegraph.reader.showing_more import RegionWanted, wish_in
from qcuegraph.schemas import Options

ASK_FOR_BOX = (
    "Do not answer yet. Name the part of the image that you need to see enlarged, in percent of its width and height. "
    "Reply with only this line: SHOW REGION <left>, <top>, <right>, <bottom>"
)


async def readers_own_crop(harness: Harness, case: Case, page: PlannedObservation, budget: int) -> PlannedObservation:
    """`page` is the view that the reader points in. It is also what a box that is not valid falls back to."""
    service, question = harness.service, case.example.question
    options = Options(max_image_tokens=budget)
    showing = Showing(service.observer, service.renderer, case.document, question, options, page.profile)
    shown = await showing.drawn(page)
    wish = wish_in((await harness.ask(Prompt([shown.view], question, ASK_FOR_BOX))).text)
    granted = await showing.granted(wish, [shown], max_pages=1) if isinstance(wish, RegionWanted) else []
    return granted[-1].observation if granted else page
