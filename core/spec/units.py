"""The unit of a length parameter, which depends on the others. Dialogs need it before the run."""

from __future__ import annotations

from ..text import tr
from .tool import Values

METRES = tr("metres")


def share_applies(values: Values) -> bool:
    """Whether fields are compared, so that the share of location has something to share with."""
    if values.get("NETWORK") is not None or values.get("DISTANCES") is not None:
        return False
    return bool(values.get("FIELDS") or values.get("CATEGORY_FIELDS"))


def unit_of(length: str, values: Values, has_crs: bool) -> str:
    """`length` is the parameter's. Of layers and fields, only whether there are any counts."""
    on_ground = METRES if has_crs and not values.get("PLANAR") else tr("layer units")
    if length == "ground":
        return on_ground
    if values.get("NETWORK") is not None:
        return tr("minutes") if values.get("SPEED_FIELD") else on_ground
    if values.get("DISTANCES") is not None:
        return tr("units of the table")
    by_fields = share_applies(values) and values.get("LOCATION_SHARE") != 1
    if by_fields or values.get("METRIC") == "mahalanobis":
        return tr("scaled units")
    return on_ground
