"""`qcuegraph calibrate`: fits the token rule, finds the text size, tries the offer of more, and writes a profile."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from qcuegraph.calibration.calls import Calls, max_calls
from qcuegraph.calibration.fitting import MIN_PROBES, PROBE_SIZES, WRAPPER_TOKENS, Costs, fit_rule, with_rule
from qcuegraph.calibration.pages import FONT_SIZES_PX, PAGES_PER_SIZE, make_pages, page_size_for
from qcuegraph.calibration.profile_file import for_only, require_writable, write_profile
from qcuegraph.calibration.scoring import SizeScore, has_stopped_reading, score, smallest_exact_size, with_text_sizes
from qcuegraph.errors import ReaderFailed
from qcuegraph.metrics import Metrics
from qcuegraph.reader.upstream import Reader
from qcuegraph.settings import Settings
from qcuegraph.views.profiles import Profile, Profiles
from qcuegraph.views.token_rules import TokenRule


async def calibrate(
    settings: Settings, out: Path, font_sizes_px: Sequence[int] = FONT_SIZES_PX, pages_per_size: int = PAGES_PER_SIZE
) -> None:
    """Prints what it finds as it goes. Nothing is written unless both the rule and the size are found."""
    require_writable(out)
    profiles = _profiles_so_far(settings, out)
    reader = Reader(settings, Metrics())
    try:
        reader.require_url()
        _say(f"This makes at most {max_calls(len(font_sizes_px) * pages_per_size)} calls to the reader.")
        model = await reader.model()
        calls = Calls(reader)
        # The rule comes first, since it says which size of page the reader takes without resizing it.
        profile = await _measure_rule(calls, profiles, model)
        profile = await _measure_text_size(calls, profile, font_sizes_px, pages_per_size)
        profile = replace(profile, asks_for_more=await calls.asks_for_more(page_size_for(profile)))
        _say(f"It {'can' if profile.asks_for_more else 'cannot'} ask to be shown more.")
    finally:
        await reader.close()
    write_profile(for_only(model, profile), out)
    _say(f"Wrote {out}. To use it:")
    _say_settings(settings, model, out)


def _profiles_so_far(settings: Settings, out: Path) -> Profiles:
    return Profiles(settings.reader_profiles_path or (out if out.exists() else None), settings.reader_profile)


async def _measure_rule(calls: Calls, profiles: Profiles, model: str) -> Profile:
    known = profiles.for_model(model)
    costs = await calls.probe_costs()
    if rule := fit_rule(costs, known, list(profiles.by_name.values())):
        _say_rule(rule, costs)
        return with_rule(known, rule)

    if max(costs.values(), default=0) <= WRAPPER_TOKENS:
        problem = "The reader's `usage` does not tell what an image costs"
    elif len(costs) < MIN_PROBES:
        problem = f"The reader gave a cost for only {len(costs)} of {len(PROBE_SIZES)} images"
    else:
        problem = "No token rule fits the reader's `usage`"
    if not known:
        raise ReaderFailed(
            f"{problem}, and no profile knows this model, so nothing was written. "
            "Set QCUEGRAPH_READER_PROFILE to a profile with its rule, and run this again."
        )
    _say(f"{problem}. The rule of {known.name} is kept, unconfirmed.")
    return known


async def _measure_text_size(calls: Calls, profile: Profile, font_sizes_px: Sequence[int], count: int) -> Profile:
    width, height = size = page_size_for(profile)
    _say(f"Pages of {width}×{height} px that were read exactly, by font size:")
    scores: list[SizeScore] = []
    for font_px in font_sizes_px:
        if pages := make_pages(font_px, size, count):
            scores += score(pages, await calls.replies(pages))
            _say(f"  {font_px:2} px  {scores[-1].exact} of {scores[-1].asked}")
        if has_stopped_reading(scores):
            break
    smallest_px = smallest_exact_size(scores)
    if smallest_px is None:
        raise ReaderFailed(
            "The reader read no font size exactly, so nothing was written. Check that the model takes images, "
            "and that QCUEGRAPH_READER_INSTRUCTION and QCUEGRAPH_READER_OPTIONS let it give a short answer."
        )
    seen_px = smallest_px * profile.resize_factor(*size)
    profile = with_text_sizes(profile, seen_px)
    _say(f"It reads from {seen_px:.3g} px. With a margin, font_px = {profile.font_px:g}.")
    return profile


def _say_rule(rule: TokenRule, costs: Costs) -> None:
    fields = TypeAdapter(TokenRule).dump_python(rule, exclude_defaults=True)
    source = f"that of {rule.name}" if isinstance(rule, Profile) else "fitted"
    _say(f"Token rule ({source}): {', '.join(f'{field} = {str(value).lower()}' for field, value in fields.items())}")
    worst = max(costs, key=lambda size: abs(rule.tokens(*size) - costs[size]))
    _say(
        f"  At its worst, of {len(costs)} images, it gives {rule.tokens(*worst)} tokens for {worst[0]}×{worst[1]} px, "
        f"and the reader {costs[worst]}."
    )
    if missing := [f"{width}×{height}" for width, height in PROBE_SIZES if (width, height) not in costs]:
        _say(f"  The reader gave no cost for {', '.join(missing)} px.")
    if rule.is_flat_rate:
        _say("  Every image costs the same, so a smaller view saves nothing.")


def _say_settings(settings: Settings, model: str, out: Path) -> None:
    _say(f"  export QCUEGRAPH_READER_PROFILES_PATH={shlex.quote(str(out.resolve()))}")
    if not settings.reader_model:  # /answer takes its profile from this setting
        _say(f"  export QCUEGRAPH_READER_MODEL={shlex.quote(model)}")
    if settings.reader_profile:  # it would apply in place of the new profile
        _say("  unset QCUEGRAPH_READER_PROFILE")
    if settings.reader_profiles_path and not settings.reader_profiles_path.samefile(out):
        _say(f"The profiles in {settings.reader_profiles_path} then no longer apply. Copy over those that you need.")


def _say(line: str) -> None:
    print(line, flush=True)
