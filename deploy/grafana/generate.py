"""Rewrites dashboard.json with Grafana's own SDK: python deploy/grafana/generate.py"""

import re
from pathlib import Path
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import units
from grafana_foundation_sdk.models.common import (
    BarGaugeDisplayMode,
    BigValueGraphMode,
    BigValueTextMode,
    DataSourceRef,
    LegendDisplayMode,
    LegendPlacement,
    ScaleDistribution,
    VizOrientation,
)
from grafana_foundation_sdk.models.dashboard import FieldColorModeId

SOURCE = DataSourceRef(type_val="prometheus", uid="${source}")
API_ROUTES = 'route!~"/healthz|/readyz|/metrics|other|/|/inspector.*"'
REWRITTEN, UNCHANGED = 'second="rewritten"', 'second="unchanged"'
COMPARED = 'result!="failed"'  # a second call that got no reply says nothing about its images
NO_TRIAL = "Nothing was asked twice"
NEVER_RESET = ("sidecar_tokens", "sidecar_files", "trial")  # how the names of those counters start
LONGEST_GAP = "1d"  # in the scrapes, across which a series is still known to be an old one

Queries = dict[str, str]  # PromQL, by its legend
Row = list[stat.Panel | bargauge.Panel | timeseries.Panel]
Panel = TypeVar("Panel", stat.Panel, bargauge.Panel, timeseries.Panel)


def total(counter: str, *filters: str, by: str = "") -> str:
    """How much a counter grew in the chosen range.

    `increase` is an estimate, and misses what a series counted before it was first scraped. A counter that has the
    label `started` is never reset, so its growth is exactly its last value less the one before the range.
    """
    series = f"qcuegraph_{counter}{{{', '.join(filters)}}}"
    if not counter.startswith(NEVER_RESET):
        return f"sum by ({by}) (increase({series}[$__range]))"
    last, before = f"max_over_time({series}[$__range])", f"max_over_time({series}[{LONGEST_GAP}] offset $__range)"
    return f"sum by ({by}) ({last} - {before} or {last})"


def share(counter: str, part: str, *filters: str, by: str = "") -> str:
    """A part that was never counted is 0, and not missing."""
    whole = total(counter, *filters, by=by)
    return f"({total(counter, part, *filters, by=by)} or 0 * {whole}) / ({whole} > 0)"


def saving(counter: str, *filters: str, by: str = "") -> str:
    views, pages = (total(counter, f'image="{image}"', *filters, by=by) for image in ("view", "page"))
    return f"1 - {views} / ({pages} > 0)"


def rate(counter: str, *filters: str, by: str = "") -> str:
    return f"sum by ({by}) (rate(qcuegraph_{counter}{{{', '.join(filters)}}}[$__rate_interval]))"


def quantile(level: float, histogram: str, *filters: str, by: str) -> str:
    return f"histogram_quantile({level}, {rate(f'{histogram}_bucket', *filters, by=f'{by}, le')})"


def _filled(panel: Panel, title: str, unit: str, queries: Queries, *, over_time: bool) -> Panel:
    for name, (legend, expression) in zip(ascii_uppercase, queries.items(), strict=False):
        query = prometheus.Dataquery().ref_id(name).expr(expression).legend_format(legend)
        panel.with_target(query.range() if over_time else query.instant())
    return panel.title(title).unit(unit).datasource(SOURCE)


def _one_colour() -> dashboard.FieldColor:
    """Grafana's own thresholds would paint any figure over 80 red."""
    return dashboard.FieldColor().mode(FieldColorModeId.FIXED).fixed_color("blue")


def _last_value() -> common.ReduceDataOptions:
    return common.ReduceDataOptions().calcs(["lastNotNull"])


def figure(title: str, queries: Queries, unit: str = units.PercentUnit) -> stat.Panel:
    """One number over the whole range, or a few side by side."""
    text = BigValueTextMode.VALUE_AND_NAME if len(queries) > 1 else BigValueTextMode.VALUE
    panel = _filled(stat.Panel(), title, unit, queries, over_time=False).span(6).height(4)
    panel.color_scheme(_one_colour()).reduce_options(_last_value())
    return panel.graph_mode(BigValueGraphMode.NONE).text_mode(text).orientation(VizOrientation.AUTO)


def bars(title: str, legend: str, query: str, unit: str = units.PercentUnit) -> bargauge.Panel:
    """A bar for each series, over the whole range."""
    panel = _filled(bargauge.Panel(), title, unit, {legend: query}, over_time=False).span(8).height(8).min(0)
    panel.color_scheme(_one_colour()).reduce_options(_last_value())
    # Grafana names a single bar only if it has a display name, where a label is written in another way.
    panel.display_name(re.sub(r"{{(\w+)}}", r"${__field.labels.\1}", legend))
    panel.orientation(VizOrientation.HORIZONTAL).display_mode(BarGaugeDisplayMode.BASIC)
    return panel.max(1) if unit == units.PercentUnit else panel.decimals(0)


def graph(title: str, queries: Queries, unit: str, *, is_logarithmic: bool = False) -> timeseries.Panel:
    panel = _filled(timeseries.Panel(), title, unit, queries, over_time=True).span(8).height(8)
    legend = common.VizLegendOptions().display_mode(LegendDisplayMode.LIST).placement(LegendPlacement.BOTTOM)
    panel.legend(legend.show_legend(True))
    if is_logarithmic:
        return panel.scale_distribution(common.ScaleDistributionConfig().type(ScaleDistribution.LOG).log(10))
    return panel.min(0)


def savings() -> Row:
    tokens, all_files = "sidecar_tokens_total", "A share of every image and PDF that passed, forwarded ones too."
    pages, views = (total(tokens, f'image="{image}"', by="mode, reason") for image in ("page", "view"))
    all_pages = total(tokens, 'image="page"', by="mode")
    of_all = f"/ on (mode) group_left () ({all_pages} > 0)"
    return [
        figure("Image tokens saved", {"saved": saving(tokens, 'mode="rewrite"')})
        .description(all_files)
        .no_value("Nothing was rewritten")
        .span(8),
        figure("Would be saved, in shadow mode", {"would be saved": saving(tokens, 'mode="shadow"')})
        .description(all_files)
        .span(8),
        figure("Files not counted", {"not counted": share("sidecar_files_total", 'counted="false"')})
        .description("Files whose tokens cannot be told, such as URLs and those for an unknown model.")
        .span(8),
        bars("Saved, by model", "{{model}} ({{mode}})", saving(tokens, by="mode, model")).description(
            "A share of that model's image tokens. A model is named by its profile."
        ),
        bars("Saved, by reason", "{{reason}} ({{mode}})", f"({pages} - {views}) {of_all} != 0").description(
            "A share of all image tokens as they came. The bars add up to the whole saving."
        ),
        bars("Still sent, by reason", "{{reason}} ({{mode}})", f"{views} {of_all} > 0").description(
            "A share of all image tokens as they came. All but compact, focus and some_pages were left alone."
        ),
    ]


def trial() -> Row:
    def beside_noise(counter: str, agreeing: str = 'result="same"') -> Queries:
        return {
            "rewritten": share(counter, agreeing, COMPARED, REWRITTEN),
            "unchanged (noise)": share(counter, agreeing, COMPARED, UNCHANGED),
        }

    def agreement_by(label: str) -> bargauge.Panel:
        agreeing = share("trials_total", 'result="same"', COMPARED, by=f"{label}, second")
        return bars(f"Replies that are the same, by {label}", "{{" + label + "}}: {{second}}", agreeing).span(6)

    def reported_saving(kind: str) -> str:
        second, original = (
            total("trial_tokens_total", REWRITTEN, f'kind="{kind}"', f'call="{call}"')
            for call in ("second", "original")
        )
        return f"1 - {second} / ({original} > 0)"

    compared = {
        "rewritten": total("trials_total", COMPARED, REWRITTEN),
        "unchanged": total("trials_total", COMPARED, UNCHANGED),
    }
    results, skipped = total("trials_total", by="second, result"), total("trials_skipped_total", by="reason")
    return [
        figure("Replies that are the same", beside_noise("trials_total"))
        .description("Rewriting changes answers only as far as the first figure is below the second.")
        .no_value(NO_TRIAL)
        .span(8),
        figure("The same fields, or the same numbers", beside_noise("trials_total", 'result=~"same.*"'))
        .description("A reader seldom words a long reply twice alike. This does not notice a changed name.")
        .span(8),
        figure("Fields that are the same", beside_noise("trial_fields_total"))
        .description("In JSON replies and calls to tools.")
        .span(8),
        figure("Requests compared", compared, units.Short)
        .description("With 100 of a kind, its agreement is known to within 5 or 10 points.")
        .decimals(0)
        .span(12),
        figure("Saved, by the reader's own count", {kind: reported_saving(kind) for kind in ("input", "output")})
        .description("Of the requests that were asked again rewritten. It takes in their text, and cached tokens.")
        .span(12),
        agreement_by("model"),
        agreement_by("reason"),
        bars("Asked twice, by result", "{{second}}: {{result}}", f"{results} > 0", units.Short).span(6),
        bars("Drawn but asked once, by reason", "{{reason}}", f"{skipped} > 0", units.Short).span(6),
    ]


def service() -> Row:
    observed = total("request_seconds_bucket", 'route="/observe"', by="le")
    pages, views = (rate("image_tokens_total", f'image="{image}"', by="use") for image in ("page", "view"))
    ops = units.OpsPerSecond
    return [
        figure(
            "/render, /answer and /extract: image tokens saved",
            {"saved": saving("image_tokens_total", 'use=~"render|answer|extract"')},
        ),
        figure("/observe median", {"median": f"histogram_quantile(0.5, {observed})"}, units.Seconds),
        figure("Full views", {"full": share("observations_total", 'strategy="full"')}),
        figure("Graphs found in process", {"in process": share("graph_lookups_total", 'result="process"')}),
        graph(
            "Requests by route and status",
            {"{{route}} {{status}}": rate("request_seconds_count", API_ROUTES, by="route, status")},
            units.RequestsPerSecond,
            is_logarithmic=True,
        ),
        graph(
            "Latency by route",
            {
                "{{route}} p50": quantile(0.5, "request_seconds", API_ROUTES, by="route"),
                "{{route}} p99": quantile(0.99, "request_seconds", API_ROUTES, by="route"),
            },
            units.Seconds,
            is_logarithmic=True,
        ),
        graph(
            "Latency by stage, p95",
            {"{{stage}}": quantile(0.95, "stage_seconds", by="stage")},
            units.Seconds,
            is_logarithmic=True,
        ),
        graph("Image tokens saved a second", {"{{use}}": f"{pages} - {views}"}, units.Short),
        graph(
            "Sidecar: what became of each file",
            {"{{reason}} (counted: {{counted}})": rate("sidecar_files_total", by="reason, counted")},
            ops,
        ),
        graph(
            "Sidecar by action and reason",
            {"{{action}}: {{reason}}": rate("sidecar_requests_total", by="action, reason")},
            units.RequestsPerSecond,
        ),
        graph("Graph lookups", {"{{result}}": rate("graph_lookups_total", by="result")}, ops, is_logarithmic=True),
        graph(
            "Backlog and ingest",
            {"documents waiting": "max(qcuegraph_backlog)", "pages a second": rate("pages_ingested_total")},
            units.Short,
        ),
        graph(
            "Memory",
            {
                "workers of {{instance}}": "qcuegraph_worker_memory_bytes",
                "{{instance}}": "process_resident_memory_bytes and on (instance, job) qcuegraph_backlog",
            },
            units.BytesIEC,
        ),
        graph("Full views by reason", {"{{reason}}": rate("observations_total", 'strategy="full"', by="reason")}, ops),
        graph(
            "Answers escalated",
            {"escalated": rate("answers_total", 'escalated="true"') + " / " + rate("answers_total")},
            units.PercentUnit,
        ),
        graph("Reader errors", {"{{code}}": rate("reader_errors_total", by="code")}, ops),
    ]


def as_json() -> str:
    source = dashboard.DatasourceVariable("source").label("Data source").type("prometheus")
    board = (
        dashboard.Dashboard("Q-CueGraph").uid("qcuegraph").time("now-6h", "now").refresh("30s").with_variable(source)
    )
    rows = {"What the sidecar saves": savings(), "The trial: what would change": trial(), "The service": service()}
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(panel)
    built = board.build()
    for number, each in enumerate(built.panels or [], 1):
        each.id_val = number
    return JSONEncoder(sort_keys=True, indent=1).encode(built) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("dashboard.json").write_text(as_json())
