"""Decides, from the skims of all of a long PDF's pages, which of them must be read before it is ready."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from qcuegraph.graph.boxes import Box
from qcuegraph.graph.skim import PageSkim

MIN_PAGES = 40  # a shorter PDF is read whole, which takes about a second
MAX_PICTURED_PAGES = 12  # that a question may have to wait for. Where there are more, they are read at once
MAX_READ_SHARE = 0.5  # of the pages. Where more must be read at once, all are

# Shares of a page.
MIN_PICTURE_SHARE = 0.001  # a smaller picture is a bullet or an icon
MAX_LOGO_SHARE, MIN_LOGO_PAGES = 0.03, 3  # a logo is no larger, and stands in one place on this many pages


class Picture(NamedTuple):
    box: Box
    share: float  # of its page


class SkimmedPage(NamedTuple):
    skim: PageSkim
    pictures: list[Picture]


class SkimPlan(NamedTuple):
    skims: dict[int, PageSkim]  # of the pages that can wait, by number
    pictured: list[int]  # those of them whose pictures may have words


def plan_skim(pages: Mapping[int, SkimmedPage | None]) -> SkimPlan:
    """`pages` has None for each that could not be skimmed."""
    skimmed = {number: page for number, page in sorted(pages.items()) if page}
    pages_with = Counter(picture for page in skimmed.values() for picture in set(page.pictures))

    def may_have_words(picture: Picture) -> bool:
        is_logo = picture.share <= MAX_LOGO_SHARE and pages_with[picture] >= MIN_LOGO_PAGES
        return picture.share >= MIN_PICTURE_SHARE and not is_logo

    pictured = [number for number, page in skimmed.items() if any(map(may_have_words, page.pictures))]
    skims = {number: page.skim for number, page in skimmed.items()}
    if len(pictured) > MAX_PICTURED_PAGES:
        skims, pictured = {number: skim for number, skim in skims.items() if number not in pictured}, []
    is_worth_it = len(pages) - len(skims) <= MAX_READ_SHARE * len(pages)
    return SkimPlan(skims, pictured) if is_worth_it else SkimPlan({}, [])
