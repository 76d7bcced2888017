"""An evaluation's summary as JSON, a table and a plot."""

from pathlib import Path

import orjson

from qcuegraph.evaluation.rows import DEFAULT_ROWS
from qcuegraph.evaluation.summary import Json
from qcuegraph.evaluation.verdict import verdict_on

PLOT_INCHES, PLOT_DPI = (9, 6), 110
_MARKERS = "osD^v"


def write(summary: Json, out: Path, name: str, *, is_brief: bool) -> str:
    """Writes the three files, and returns the table. A brief one says what its rows are, in place of more figures."""
    notes = (DEFAULT_ROWS if is_brief else {}) | _notes_for_all(summary) | ({} if is_brief else _finer_notes(summary))
    lines = [*_table(summary), "", *(f"- {title}: {note}" for title, note in notes.items()), ""]
    if verdict := verdict_on(summary):
        summary, lines = summary | {"verdict": verdict}, [*lines, f"Verdict: {verdict}", ""]
    table = "\n".join(lines)
    (out / f"{name}.json").write_bytes(orjson.dumps(summary, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY))
    (out / f"{name}.md").write_text(table, encoding="utf-8")
    _plot(summary, out / f"{name}.png")
    return f"{table}\nWrote {out / name}.json, .md and .png"


def _with_interval(figure: Json | None) -> str:
    """Documents that all score alike, or a single one, give no interval."""
    if not figure:
        return "–"
    interval = f" ({figure['low']:.2f} to {figure['high']:.2f})" if figure["low"] < figure["high"] else ""
    return f"{figure['mean']:.3f}{interval}"


def _table(summary: Json) -> list[str]:
    questions, profile = summary["questions"], summary["profile"]
    lines = [
        f"{summary['set']}: {questions} questions, tokens under {profile}, 95% intervals by document",
        "",
        f"| Row | Coverage | Area | Tokens | {summary['measure']} | Right | In any notation | Asked |",
        "| --- | --- | --- | --- | --- | --- | --- | --- |",
    ]
    for name, row in summary["rows"].items():
        cells = [
            name,
            _with_interval(row["coverage"]),
            f"{row['area']['mean']:.3f}",
            f"{row['tokens']['mean']:.0f}",
            _with_interval(row["score"]),
            _with_interval(row["right"]),
            _with_interval(row["right_in_any_notation"]),
            str(row["score"]["count"]) if row["score"] else "–",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return lines


def _notes_for_all(summary: Json) -> dict[str, str]:
    """By title."""
    notes = {}
    if sought := summary["answers_sought"]:
        notes["answers without boxes"] = (
            f"{summary['answers_found']} of {sought} were found in the lines. Coverage leaves out any that were not"
        )
    if summary["has_long_files"] and "auto_escalating" not in summary["rows"]:
        notes["files of several pages"] = (
            "each row shows the one page that the service chose, so a wrong page fails in all of them alike. "
            "`--rows full_page,auto_escalating` measures /answer, which can turn to others"
        )
    for name in "right_page", "right_page_among_five", "evidence_page_shown":
        if summary.get(name):
            notes[name.replace("_", " ")] = _with_interval(summary[name])
    return notes


def _finer_notes(summary: Json) -> dict[str, str]:
    """The other figures that belong to no one row, by title."""
    notes = {title: _with_interval(difference) for title, difference in summary["differences"].items()}
    notes["anchor rate"] = _with_interval(summary["anchor_rate"])
    if share := summary.get("share_of_document"):
        notes["/answer's tokens with its text, over those of every page as an image"] = f"{share:.3f}"
    for title, name in ("Δq", "query_gap"), ("Δloc", "location_gap"):
        if summary.get(name) is not None:
            notes[title] = f"{summary[name]:.2f}"
    for name in "reasons", "misses":
        if summary.get(name):
            notes[f"auto's {name}"] = ", ".join(f"{kind} {count}" for kind, count in summary[name].most_common())
    if escalated := summary["rows"].get("auto_escalating", {}).get("escalated"):
        notes["escalated"] = str(escalated)
    for title, name in ("focused", "focused"), ("an absent field gets the whole page", "absent_gets_page"):
        if share := summary["rows"].get("auto", {}).get(name):
            notes[f"auto, {title}"] = _with_interval(share)
    for name, bands in summary["reliability"].items():
        if bands:
            notes[f"{name}: confidence, then complete"] = "; ".join(
                f"{band['confidence']:.2f}, {band['complete']:.2f} (n={band['questions']})" for band in bands
            )
    return notes


def _plot(summary: Json, path: Path) -> None:
    """Each row's score against its tokens or, without a reader, its coverage against its area."""
    from matplotlib.figure import Figure

    has_scores = any(row["score"] for row in summary["rows"].values())
    cost, gain = ("tokens", "score") if has_scores else ("area", "coverage")
    rows = {name: row for name, row in summary["rows"].items() if row[gain] and row[cost]["mean"]}
    figure = Figure(figsize=PLOT_INCHES, layout="constrained")
    axes = figure.subplots()
    for rank, name in enumerate(sorted(rows, key=lambda name: -rows[name][gain]["mean"])):
        mean, low, high = (rows[name][gain][part] for part in ("mean", "low", "high"))
        interval = [[max(0, mean - low)], [max(0, high - mean)]]
        marker, colour = _MARKERS[rank % len(_MARKERS)], f"C{rank // 2}"
        axes.errorbar(rows[name][cost]["mean"], mean, interval, fmt=marker, color=colour, elinewidth=0.6, label=name)
    axes.set(
        ylim=(0, 1.02),
        xlabel="image tokens" if has_scores else "share of the page",
        ylabel=summary["measure"] if has_scores else "coverage",
    )
    axes.set_title(summary["set"], parse_math=False)
    axes.grid(alpha=0.3)
    if rows:
        axes.set_xscale("log")
        figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=PLOT_DPI)
