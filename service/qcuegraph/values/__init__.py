"""Finds a reader's values on the page, in any usual notation."""
