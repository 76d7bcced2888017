"""An evaluation's summary as JSON, a table and a plot."""

from pathlib import Path
from typing import Any

import orjson

Json = dict[str, Any]


def write(summary: Json, out: Path, name: str) -> str:
    table = _table(summary)
    (out / f"{name}.json").write_bytes(orjson.dumps(summary, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY))
    (out / f"{name}.md").write_text(table, encoding="utf-8")
    _plot(summary, out / f"{name}.png")
    return f"{table}\nWrote {out / name}.json, .md and .png"


def with_interval(found: Json | None) -> str:
    return f"{found['mean']:.3f} ({found['low']:.2f} to {found['high']:.2f})" if found else "–"


def _table(summary: Json) -> str:
    lines = [
        f"{summary['set']}: {summary['questions']} questions, tokens under {summary['profile']}, 95% "
        "intervals by document",
        "",
        f"| Row | Coverage | Area | Tokens | {summary['measure']} | Asked |",
        "| --- | --- | --- | --- | --- | --- |",
    ]
    for name, row in summary["rows"].items():
        cells = [
            with_interval(row["coverage"]),
            f"{row['area']['mean']:.3f}",
            f"{row['tokens']['mean']:.0f}",
            with_interval(row["score"]),
        ]
        lines.append(f"| {name} | {' | '.join(cells)} | {row['score']['count'] if row['score'] else '–'} |")
    notes = {name: with_interval(found) for name, found in summary["differences"].items()}
    notes |= {
        name.replace("_", " "): with_interval(summary[name]) for name in ("anchor_rate", "right_page") if summary[name]
    }
    notes |= {
        sign: f"{summary[gap]:.2f}"
        for sign, gap in (("Δq", "query_gap"), ("Δloc", "location_gap"))
        if summary.get(gap) is not None
    }
    for name in "reasons", "misses":
        if summary.get(name):
            notes[f"auto's {name}"] = ", ".join(f"{kind} {count}" for kind, count in summary[name].most_common())
    if escalating := summary["rows"].get("auto_escalating", {}).get("escalated"):
        notes["escalated"] = str(escalating)
    if bins := summary.get("calibration"):
        notes["confidence, then coverage"] = "; ".join(
            f"{b['confidence']:.2f}, {b['coverage']:.2f} (n={b['questions']})" for b in bins
        )
    return "\n".join([*lines, "", *(f"- {name}: {note}" for name, note in notes.items()), ""])


def _plot(summary: Json, path: Path) -> None:
    from matplotlib.figure import Figure

    read = any(row["score"] for row in summary["rows"].values())
    across, up = ("tokens", "score") if read else ("area", "coverage")
    figure = Figure(figsize=(9, 6), layout="constrained")
    axes = figure.subplots()
    rows = [
        (name, row[across]["mean"], row[up]) for name, row in summary["rows"].items() if row[up] and row[across]["mean"]
    ]
    for at, (name, cost, found) in enumerate(sorted(rows, key=lambda row: -row[2]["mean"])):
        error = [[max(0, found["mean"] - found["low"])], [max(0, found["high"] - found["mean"])]]
        axes.errorbar(
            cost, found["mean"], error, fmt="osD^v"[at % 5], color=f"C{at // 2 % 10}", elinewidth=0.6, label=name
        )
    axes.set(
        ylim=(0, 1.02),
        xlabel="image tokens" if read else "share of the page",
        ylabel=summary["measure"] if read else "coverage",
    )
    axes.set_title(summary["set"], parse_math=False)
    axes.grid(alpha=0.3)
    if rows:
        axes.set_xscale("log")
        figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=110)
