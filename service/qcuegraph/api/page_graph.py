"""A page's graph as the API publishes it."""

import orjson

from qcuegraph.graph.continuation import start_of_first_table
from qcuegraph.graph.document import Graph
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Relation
from qcuegraph.graph.structure import Table

PUBLISHED_RELATIONS = {
    "right": Relation.RIGHT,
    "below": Relation.BELOW,
    "row_label": Relation.ROW_LABEL,
    "column_header": Relation.COLUMN_HEADER,
    "continues": Relation.NEXT,
}


def page_graph_of(graph: Graph, number: int) -> bytes:
    """A `PageGraph` as JSON. It is written without pydantic, which lets no other thread run over a large page."""
    page = graph.page(number)
    nodes = [{"id": node, "text": text, "box": page.box_of[node]} for node, text in enumerate(page.texts)]
    edges = [
        {"source": source, "target": target, "relation": name}
        for name, relation in PUBLISHED_RELATIONS.items()
        for source, target in enumerate(page.relations.nearest_of_all(relation).tolist())
        if target != page.relations.no_line
    ]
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
