"""Which tables some SQL may read, where no database can say: any whose name stands as a word."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping


def names_in(sql: str, names: Iterable[str]) -> set[str]:
    """Those of `names` that `sql` has, quoted or not and in any case."""
    text = sql.casefold().replace('""', '"')
    patterns = {name: rf"(?<!\w){re.escape(name.casefold())}(?!\w)" for name in names}
    return {name for name, pattern in patterns.items() if re.search(pattern, text)}


def names_reached(texts: Iterable[str], definitions: Mapping[str, str]) -> set[str]:
    """The names in `texts`, and those in their definitions, to any depth.

    `definitions` has the SQL of each view or function, and "" for a table.
    """
    found: set[str] = set()
    waiting = list(texts)
    while waiting:
        new = names_in(waiting.pop(), definitions.keys() - found)
        found |= new
        waiting += [definitions[name] for name in new]
    return found
