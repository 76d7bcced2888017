"""Patterns that this package shares, and a way to write long ones an alternative a line."""

import re

QUOTATION = re.compile(r"""(?<!\w)(?:"([^"]+)"|'(.+?)'(?!\w))""")


def any_of(*blocks: str) -> re.Pattern[str]:
    """A pattern that matches where any line of the blocks does.

    A line must match whole words, unless it begins with `^` or `(?<`, or is in a script other than Latin.
    """
    lines = [line.strip() for block in blocks for line in block.splitlines() if line.strip()]
    anywhere = [line for line in lines if line.startswith(("^", "(?<")) or not line.isascii()]
    whole_words = "|".join(line for line in lines if line not in anywhere)
    return re.compile("|".join([rf"\b(?:{whole_words})(?!\w)", *anywhere]))
