"""A question is parsed once for each tenant, and answered afresh for each page."""

from dataclasses import replace

from qcuegraph.store.base import Key
from tests.support.observing import document_of, look, texts
from tests.support.pages import NOTE, PROSE

QUESTION = "What is the invoice number?"


def test_a_question_that_was_asked_before_gets_the_evidence_of_the_page_in_hand():
    first, second = (look([(f"Invoice number: {number}", 60, 60)], QUESTION, gate=False) for number in (4471, 9020))
    assert second.request is first.request
    assert texts(second.as_model()) == ["Invoice number: 9020"]


def test_tenants_share_no_parsed_question():
    ours = document_of([("Invoice number: 4471", 60, 60)])
    theirs = replace(ours, key=Key("another", "id"))
    assert look(theirs, QUESTION).request is not look(ours, QUESTION).request


def test_a_region_that_two_fields_share_is_listed_once():
    regions = look(NOTE + PROSE, "invoice no & delivery date", gate=False).as_model().regions
    assert len(regions) == len(set(regions)) > 0
