"""Long patterns, written an alternative a line."""

import re


def any_of(*blocks: str) -> re.Pattern[str]:
    """Matches where any line does. A line that does not begin with `^` or `(?<` is held to whole words."""
    lines = [line.strip() for block in blocks for line in block.splitlines() if line.strip()]
    free = [line for line in lines if line.startswith(("^", "(?<")) or not line.isascii()]
    return re.compile("|".join([rf"\b(?:{'|'.join(line for line in lines if line not in free)})(?!\w)", *free]))
