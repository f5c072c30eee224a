"""Field names: those that mean the same field, and those that clash with nothing."""

import re
import unicodedata
from collections.abc import Iterable


def folded(name: str) -> str:
    """A name without its case, its stray spaces and a file's byte order mark."""
    return " ".join(unicodedata.normalize("NFC", str(name)).strip("\ufeff").casefold().split())


def spelt_as_in(present: Iterable[str], name: str) -> str:
    """The one field that `name` means, as the layer spells it; failing that, `name` itself."""
    alike = [field for field in present if folded(field) == folded(name)]
    return alike[0] if len(alike) == 1 else name


def field_after(names: list[str], field: str, pattern: re.Pattern[str]) -> str | None:
    """The first field of such a name after `field`, where a tool would have written it."""
    field = spelt_as_in(names, field)
    later = names[names.index(field) + 1 :] if field in names else []
    return next((name for name in later if pattern.fullmatch(name)), None)


def free_names(
    wanted: Iterable[str], taken: Iterable[str] = (), limit: int | None = None
) -> list[str]:
    """Each wanted name, or the next free one (NAME_2, NAME_3...), in at most `limit` bytes.

    Case is ignored, as GeoPackage ignores it.
    """
    used = {name.casefold() for name in taken}
    names = []
    for name in wanted:
        candidate, number = _fit(name, "", limit), 1
        while candidate.casefold() in used:
            number += 1
            candidate = _fit(name, f"_{number}", limit)
        used.add(candidate.casefold())
        names.append(candidate)
    return names


def _fit(name: str, suffix: str, limit: int | None) -> str:
    if limit is None:
        return name + suffix
    return name.encode()[: limit - len(suffix)].decode(errors="ignore") + suffix
