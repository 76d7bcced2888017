"""The one place that decides when the reader is shown more. A cheap wrong answer is worse than a dear right one.

Other modules report facts: what a question's wording calls for, what was found, what a view costs, and whether an
answer appears on the page. The rules here come in the order in which they are met:

    1. whether the evidence or the whole page is shown
    2. what changes once the view's cost is known
    3. which pages /answer and /extract show, and which the sidecar keeps
    4. whether the reader is called again
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Literal

from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.page import Content, Page
from qcuegraph.question import scene
from qcuegraph.question.cues import Cue, says_what_or_where
from qcuegraph.question.pages import takes_in_every_page
from qcuegraph.question.request import Request
from qcuegraph.ranking.ranker import LineRanking
from qcuegraph.ranking.request_ranking import RequestRanking
from qcuegraph.retrieval.pages import PageProbability, RetrievedPages
from qcuegraph.selection.evidence import Evidence, Reason, Selection, TextEvidence
from qcuegraph.selection.paper import AnchorRanking
from qcuegraph.selection.photos import ObjectRanking, SceneTextRanking, plausible

# Evidence with a lower confidence gives way to its page. Higher is incomplete less often, and focuses less often.
MIN_CONFIDENCE = 0.85
MIN_CONFIDENCE_FOR_ONLY_CALL = 0.9  # the same, where the reader cannot be asked again with the page
MAX_COST_SHARE = 0.5  # of the compact page's tokens. A focused view that costs more is not worth its risk
MAX_BROKEN_WORD_SHARE = 0.1  # of a page's lines. With more that lack letters, the right one may well not be found
MIN_CHANCE_OF_LOOKUP = 0.1  # for a guess to be better than a page that is too small to read
MIN_DETECTION_SCORE = 0.1  # a best detection below this is a guess
MAX_PLAUSIBLE_DETECTIONS = 3  # of one target. With more, there is no telling which is meant
MAX_PLAUSIBLE_FOR_CROPS = 12  # the same, where each can be shown in a crop of its own
MAX_PAGES_FOR_LOOKUP = 3
MAX_PAGES_BESIDE_OUTLINE = 2  # fewer, since the reader can ask for the others
RIVAL_PAGE_SHARE = 0.2  # of the best page's probability, from which a runner-up is shown too
MAX_PAGES_SHOWN_WHOLE = 8  # a document this short is shown whole wherever its page is in doubt
MAX_PAGES_SHOWN_FOR_LISTS = 32  # and one this short for a schema with a list, whose rows may be on any page
MIN_CHANCE_OF_KEPT_PAGES = 0.98  # for a PDF's other pages to be dropped, where the reader cannot ask for them
MAX_SEARCHABLE_PICTURE_SHARE = 0.3
MAX_KEPT_SHARE = 0.6  # of a PDF's pages. Dropping fewer is not worth the risk

Ranking = RequestRanking | AnchorRanking | ObjectRanking | SceneTextRanking
Verdict = Literal["supported", "unsupported", "refusal"]  # of a reader's answer, held against the lines shown

_NOT_TEXT: dict[Content, Reason] = {"unreadable": "unreadable_text", "photo": "photo", "chart": "chart"}


# 1. The evidence, or its whole page.


def apply(
    request: Request, pages: RetrievedPages, ranking: Ranking, evidence: Evidence, *, is_on: bool, wants_page: bool
) -> Selection:
    """Selects the evidence or, where there is a reason to doubt it, its whole page.

    With the gate off, the page is shown only where the caller wants it or there is nothing to cut out.
    """
    if wants_page:
        return _whole_page(pages, evidence, "requested")
    if is_on and _is_about_whole_document(request, pages):
        return _whole_page(pages, evidence, "whole_document", probability=0.0)
    if evidence.is_whole_page and isinstance(ranking, ObjectRanking):
        return _whole_page(pages, evidence, "global_question")
    if evidence.is_whole_page and not len(pages.page):
        return _whole_page(pages, evidence, _why_no_lines(pages.page))
    if is_on and (doubt := _doubt(ranking, evidence, pages.best.probability)):
        return _whole_page(pages, evidence, doubt)
    if evidence.is_whole_page:  # what was found is too large to cut out
        return _whole_page(pages, evidence, "no_saving")
    return Selection(pages, evidence, _how_found(ranking))


def needs_evidence(ranking: RequestRanking, *, is_on: bool, wants_page: bool, has_budget: bool) -> bool:
    """Whether the lines that would be chosen can change the selection. If not, they need not be chosen or judged."""
    if ranking.table_start:  # they say whether the page lacks its headers
        return True
    request = ranking.request
    may_get_best_guess = has_budget and request.lookup_probability > MIN_CHANCE_OF_LOOKUP
    return not wants_page and (request.is_lookup or may_get_best_guess or not is_on)


def targets_to_detect(request: Request, *, is_on: bool) -> list[str]:
    """The things to look for in a picture. A question about the whole scene has none, and so gets all of it."""
    return [] if is_on and scene.is_about_whole_scene(request) else scene.targets(request)


def _is_about_whole_document(request: Request, pages: RetrievedPages) -> bool:
    return request.intent == "document" and bool(pages.runners_up) and not pages.named


def _whole_page(pages: RetrievedPages, evidence: Evidence, reason: Reason, probability: float = 1.0) -> Selection:
    """A page whose evidence lacks its headers is not complete."""
    head = evidence.carried_head if isinstance(evidence, TextEvidence) else None
    if head:
        probability = 0.0
    whole = evidence.as_whole_page(pages.page, None if evidence.probability is None else probability)
    return Selection(pages, whole, reason, page_with_headers=head.page_number if head else None)


def _why_no_lines(page: Page) -> Reason:
    return _NOT_TEXT.get(page.content, "no_text")


def _how_found(ranking: Ranking) -> Reason:
    match ranking:
        case RequestRanking():
            return "anchored" if ranking.has_anchor else "inferred"
        case AnchorRanking():
            return "anchored" if ranking.anchor_count else "no_anchor"
        case ObjectRanking():
            return "detected"
        case SceneTextRanking():
            return "scene_text"


def _doubt(ranking: Ranking, evidence: Evidence, page_probability: float) -> Reason | None:
    match ranking, evidence:
        case RequestRanking() as lines, TextEvidence() as text:
            return _doubt_about_lines(lines, text, page_probability)
        case AnchorRanking() as anchors, TextEvidence() as text:
            return _doubt_about_anchors(anchors, text)
        case ObjectRanking() as objects, _:
            return _doubt_about_objects(objects)
    return None


def _cannot_be_searched(page: Page) -> bool:
    """Whether it is in a script that OCR does not know, or in one of which OCR lacks many letters."""
    return page.content == "unreadable" or page.broken_word_share > MAX_BROKEN_WORD_SHARE


def _is_partly_read(page: Page, evidence: TextEvidence) -> bool:
    return any(node in evidence.roles for node in page.partly_read)


def _doubt_about_lines(ranking: RequestRanking, evidence: TextEvidence, page_probability: float) -> Reason | None:
    page, request = ranking.page, ranking.request
    if page.content in _NOT_TEXT:
        return _NOT_TEXT[page.content]
    if _cannot_be_searched(page):
        return "unreadable_text"
    if request.intent == "nothing":
        return "unrecognised_question"
    if not request.is_lookup or any(map(_is_count_of_rows, ranking.by_field)):
        return "global_question"
    if _is_partly_read(page, evidence):
        return "unreadable_text"
    if (evidence.probability or 0) * page_probability >= MIN_CONFIDENCE:
        return None
    return "low_confidence" if ranking.has_anchor or says_what_or_where(request.whole.cues) else "no_anchor"


def _is_count_of_rows(ranking: LineRanking) -> bool:
    """Whether "how many" leaves the counting to the reader: the best line has no number, or its row has a twin."""
    page, best = ranking.page, ranking.best_line
    if not ranking.cues & bits(Cue.COUNT):
        return False
    if best in page.row_of and page.kinds.item(best) & bits(Kind.NUMBER):
        table, row = page.row_of[best]
        terms = ranking.matches.mask_of(row.nodes)
        twins = [
            each for each in table.rows if each.section == row.section and ranking.matches.mask_of(each.nodes) == terms
        ]
        return len(twins) > 1
    return not page.kinds.item(best) & bits(Kind.NUMBER)


def _doubt_about_anchors(ranking: AnchorRanking, evidence: TextEvidence) -> Reason | None:
    """The paper's own gate, which also spares a page that OCR could not read."""
    if _cannot_be_searched(ranking.page) or _is_partly_read(ranking.page, evidence):
        return "unreadable_text"
    if not ranking.anchor_count:
        return "photo" if ranking.page.content == "photo" else "no_anchor"
    return None


def _doubt_about_objects(ranking: ObjectRanking) -> Reason | None:
    max_plausible = MAX_PLAUSIBLE_DETECTIONS if ranking.keeps_places else MAX_PLAUSIBLE_FOR_CROPS
    for detections in ranking.by_target:
        is_ambiguous = ranking.top_k is None and len(plausible(detections)) > max_plausible
        if is_ambiguous or detections[0].score < MIN_DETECTION_SCORE:
            return "low_confidence"
    return None


# 2. Once the view's cost is known.


def whole_page_if_little_saving(
    selection: Selection, view_tokens: int, compact_tokens: int, is_page_legible: bool
) -> Selection:
    """The selection itself, if its view halves the compact page's cost, or shows what that page could not."""
    evidence = selection.evidence
    assert isinstance(evidence, TextEvidence)
    if evidence.carried_head or not is_page_legible or view_tokens <= MAX_COST_SHARE * compact_tokens:
        return selection
    return replace(_whole_page(selection.pages, evidence, "no_saving"), located=evidence)


def whole_page_if_no_saving(selection: Selection, view_tokens: int, page_tokens: int) -> Selection:
    """The selection itself, unless its view costs as much as the page. That would be a risk for nothing."""
    return selection if view_tokens < page_tokens else _whole_page(selection.pages, selection.evidence, "no_saving")


def marked_if_cut_by_budget(selection: Selection) -> Selection:
    """A budget outranks the gate. Where it has left less than the gate would pass, the reason says so."""
    return replace(selection, reason="token_budget") if (selection.confidence or 0) < MIN_CONFIDENCE else selection


def is_safe_as_only_view(selection: Selection) -> bool:
    """Whether evidence that has passed may be shown where no second call can make up for a mistake."""
    return (selection.confidence or 0) >= MIN_CONFIDENCE_FOR_ONLY_CALL


def prefers_best_guess(request: Request, selection: Selection, is_cut_by_budget: bool) -> bool:
    """Whether to show the evidence after all, because a budget makes the page too small to read."""
    is_of_lines = isinstance(selection.evidence, TextEvidence) and selection.evidence.probability is not None
    may_be_lookup = (
        selection.reason == "global_question"
        and request.lookup_probability > MIN_CHANCE_OF_LOOKUP
        and not request.is_lookup
    )
    is_partly_read = selection.reason == "unreadable_text" and not _cannot_be_searched(selection.page)
    is_in_doubt = may_be_lookup or is_partly_read or selection.reason in ("low_confidence", "no_anchor", "no_saving")
    return is_cut_by_budget and is_of_lines and is_in_doubt


# 3. Further pages.


def needs_other_pages(request: Request, selection: Selection) -> bool:
    """Whether a count, a list or a comparison may take in pages besides the selected one."""
    is_global = selection.is_for_global_question or not request.is_lookup
    return is_global and bool(selection.pages.runners_up) and not selection.pages.named


def is_sure_of_page(pages: RetrievedPages) -> bool:
    """Pages that a question names are sure together."""
    return pages.best.probability >= MIN_CONFIDENCE or bool(pages.named)


def shows_every_page(request: Request, selection: Selection, *, is_on: bool) -> bool:
    """Whether all the pages are to be shown, if the reader can take them."""
    pages = selection.pages
    is_in_doubt = needs_other_pages(request, selection) or not is_sure_of_page(pages)
    return is_on and (_is_about_whole_document(request, pages) or (is_in_doubt and is_short(pages.page_count)))


def is_short(page_count: int, *, wants_lists: bool = False) -> bool:
    return page_count <= (MAX_PAGES_SHOWN_FOR_LISTS if wants_lists else MAX_PAGES_SHOWN_WHOLE)


def needs_every_page_or_none(request: Request, selection: Selection) -> bool:
    """Whether an answer from only some pages would be wrong, as a count of a document's tables would."""
    return _is_about_whole_document(request, selection.pages) and takes_in_every_page(request)


def shows_outline(request: Request, selection: Selection) -> bool:
    """Whether a reader that can ask for pages is to choose them."""
    return needs_other_pages(request, selection) or not is_sure_of_page(selection.pages)


def rival_pages(selection: Selection, *, has_outline: bool) -> list[int]:
    """Other named pages, that with the table's headers, and runners-up that are likely enough to be shown too."""
    pages = selection.pages
    least = RIVAL_PAGE_SHARE * pages.best.probability
    likely = [page.number for page in pages.runners_up if page.probability >= least]
    count = (MAX_PAGES_BESIDE_OUTLINE if has_outline else MAX_PAGES_FOR_LOOKUP) - 1
    rivals = [*pages.named, *list(filter(None, [selection.page_with_headers, *likely]))[:count]]
    return [number for number in dict.fromkeys(rivals) if number != pages.best.number]


def pages_if_sure_of_each(best_pages: Sequence[PageProbability]) -> list[int]:
    """From the best page of each of a schema's fields. Empty if any is in doubt."""
    is_sure = all(page.probability >= MIN_CONFIDENCE for page in best_pages)
    return sorted({page.number for page in best_pages}) if is_sure else []


def pages_for_fields(pages: RetrievedPages, *, has_outline: bool) -> list[int]:
    """Of a long document, where a schema's pages are in doubt."""
    return [page.number for page in pages.ranked[: MAX_PAGES_BESIDE_OUTLINE if has_outline else MAX_PAGES_SHOWN_WHOLE]]


def may_hide_evidence(page: Page) -> bool:
    """Whether a page may hold what its words do not show, as one with a large picture or a chart does."""
    return page.content != "text" or page.picture_share > MAX_SEARCHABLE_PICTURE_SHARE or _cannot_be_searched(page)


def pages_to_keep(ranked: Sequence[PageProbability], also: Collection[int]) -> list[int] | None:
    """The pages that surely hold a lookup's evidence, of all that are ranked. None to keep every page.

    The best page's neighbours are kept too, since a sentence or a table may run over.
    """
    chances = accumulate(page.probability for page in ranked)
    count = 1 + sum(chance < MIN_CHANCE_OF_KEPT_PAGES for chance in chances)
    neighbours = [page.number for page in ranked if abs(page.number - ranked[0].number) == 1]
    kept = {*(page.number for page in ranked[:count]), *neighbours, *also}
    return sorted(kept) if len(kept) <= MAX_KEPT_SHARE * len(ranked) else None


# 4. A further call to the reader.


def pages_after_refusal(pages: RetrievedPages, seen: Sequence[int]) -> list[int]:
    """Where the reader found nothing on the pages that it saw: all of a short document, or else the next likeliest."""
    if pages.named or not pages.runners_up:
        return []
    if is_short(pages.page_count):
        return [number for number in range(1, pages.page_count + 1) if number not in seen]
    return [page.number for page in pages.ranked if page.number not in seen][:MAX_PAGES_FOR_LOOKUP]


def has_found_phrase(selection: Selection) -> bool:
    """Whether what the reader asked to be shown was found, with the gate off. A guess would only mislead it."""
    return selection.reason in ("anchored", "detected", "scene_text")


def doubts_answer(selection: Selection, verdict: Verdict) -> bool:
    """Whether to ask again. An answer about a photograph need not be printed in it, so there only a refusal counts."""
    is_about_text = isinstance(selection.evidence, TextEvidence) and selection.page.content != "photo"
    return verdict == "refusal" or (verdict == "unsupported" and is_about_text)


def is_second_call_useful(has_budget: bool, pages_are_legible: bool) -> bool:
    """Not where a budget makes the whole pages too small to read."""
    return pages_are_legible or not has_budget
