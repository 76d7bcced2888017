"""Patterns that this package shares, and a way to write long ones an alternative a line."""

import re

# The opening mark must not follow a letter. That is checked after the mark, since a search for a mark is quicker.
QUOTATION = re.compile(r""""(?<!\w")([^"]+)"|'(?<!\w')(.+?)'(?!\w)""")


def any_of(*blocks: str) -> re.Pattern[str]:
    """A pattern that matches where any line of the blocks does.

    A line must match whole words, unless it begins with `^` or `(?<`, or is in a script other than Latin.
    """
    lines = [line.strip() for block in blocks for line in block.splitlines() if line.strip()]
    at_start = [line for line in lines if line.startswith("^")]
    anywhere = [line for line in lines if line not in at_start and (line.startswith("(?<") or not line.isascii())]
    whole_words = [line for line in lines if line not in at_start and line not in anywhere]
    alternatives = [rf"\b(?:{'|'.join(whole_words)})(?!\w)", *anywhere]
    if at_start:  # under one anchor, so that they are not each tried at every position
        alternatives.append(f"^(?:{'|'.join(at_start)})")
    return re.compile("|".join(alternatives))
