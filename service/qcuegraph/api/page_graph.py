"""A page's graph as the API publishes it."""

import orjson

from qcuegraph.graph.continuation import start_of_first_table
from qcuegraph.graph.document import Graph
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Relation
from qcuegraph.graph.structure import Table

_RUNNING_TEXT = ("paragraph", "address", "heading")  # the kinds of block whose lines continue each other


def page_graph_of(graph: Graph, number: int) -> bytes:
    """A `PageGraph` as JSON. It is written without pydantic, which lets no other thread run over a large page."""
    page = graph.page(number)
    nodes = [{"id": node, "text": text, "box": page.box_of[node]} for node, text in enumerate(page.texts)]
    edges = edges_of(page)
    blocks = [
        {"kind": block.kind, "box": page.box_around(block.nodes), "nodes": block.nodes, "heading": block.heading}
        for block in page.structure.blocks
    ]
    tables = [_published(page, table) for table in page.structure.tables]
    if start := start_of_first_table(graph, number):
        tables[0]["continues_from"] = start.page_number
    frame = {"width": page.frame.width, "height": page.frame.height, "angle": float(page.frame.angle)}
    parts = {"nodes": nodes, "edges": edges, "blocks": blocks, "tables": tables}
    return orjson.dumps({"document": graph.document_id, "page": number, **frame, **parts})


def edges_of(page: Page) -> list[dict[str, object]]:
    """The relations are guesses from position alone, so only those that the tables and blocks bear out are given."""
    tables, blocks = page.structure.tables, page.structure.blocks
    rows = [row for table in tables for row in table.rows]
    cells = [cell for row in rows for cell in row.cells]
    keys = _neighbours_within(page, Relation.LEFT, [block.nodes for block in blocks if block.kind == "key_value"])
    running_texts = [block.nodes for block in blocks if block.kind in _RUNNING_TEXT]
    targets = {
        "right": _neighbours(page, Relation.RIGHT),
        "below": _neighbours(page, Relation.BELOW),
        "row_label": _neighbours_within(page, Relation.ROW_LABEL, [row.nodes for row in rows]) | keys,
        "column_header": {node: header for table in tables for node, header in _lowest_headers(table).items()},
        "continues": _neighbours_within(page, Relation.NEXT, cells + running_texts),
    }
    return [
        {"source": source, "target": target, "relation": name}
        for name, by_source in targets.items()
        for source, target in sorted(by_source.items())
    ]


def _neighbours(page: Page, relation: Relation) -> dict[int, int]:
    """Each line's nearest, if it has one."""
    nearest = page.relations.nearest_of_all(relation).tolist()
    return {node: neighbour for node, neighbour in enumerate(nearest) if neighbour != page.relations.no_line}


def _neighbours_within(page: Page, relation: Relation, groups: list[list[int]]) -> dict[int, int]:
    """The same, where both lines are in one of the groups."""
    group_of = {node: place for place, group in enumerate(groups) for node in group}
    pairs = _neighbours(page, relation).items()
    return {node: other for node, other in pairs if node in group_of and group_of[node] == group_of.get(other)}


def _lowest_headers(table: Table) -> dict[int, int]:
    """For each line of the body, that of its column."""
    columns = (column for row in table.rows for column in zip(row.cells, table.headers, strict=True))
    return {node: headers[-1] for cell, headers in columns if headers for node in cell}


def _published(page: Page, table: Table) -> dict[str, object]:
    return {
        "box": page.box_around(table.nodes),
        "headers": table.headers,
        "rows": [{"cells": row.cells, "section": row.section} for row in table.rows],
        "caption": table.caption,
        "unit": table.unit,
        "notes": table.notes,
        "continues_from": None,
    }
