"""Zones from the classes of points or polygons. The tiling itself is in `geo/tiling`."""

from __future__ import annotations

from ...arraytypes import Ints
from ...errors import TaxonomyError
from ...geo.tiling.faces import Tiling
from ...geo.tiling.merging import Members
from ...geo.tiling.points import tile_points
from ...geo.tiling.polygons import tile_polygons
from ...outputs.outlines import dissolved
from ...outputs.wording import number
from ...progress import Progress
from ...text import tr
from .area import Area

HECTARE = 10_000.0  # square metres
_ROUNDING = 1e-9  # of the minimum area


def zones(
    area: Area, rows: Ints, members: Members, *, hectares: float, smooth: bool, progress: Progress
) -> Tiling:
    """Zones of at least `hectares` from these rows of the area, which `members` describes."""
    least = hectares * HECTARE
    if area.polygons is None:
        tiling = tile_points(
            area.xy[rows],
            members,
            area.plane,
            area.boundary,
            least_area=least,
            smooth=smooth,
            progress=progress,
        )
    else:
        polygons = area.polygons[rows]
        count = int(members.labels.max()) + 1
        tiling = tile_polygons(
            polygons,
            dissolved(polygons, area.xy[rows], members.labels, count, progress),
            members,
            area.plane,
            area.boundary,
            least_area=least,
            progress=progress.part(0.3, 1),
        )
    # The message gives no total: so large a minimum pools the points, which widens their extent.
    if tiling.areas.sum() < least * (1 - _ROUNDING):
        message = tr(
            "The smallest zone is to have {least} ha, which is more than the whole area. Set "
            "a smaller minimum, in hectares: one is 10,000 square metres."
        )
        raise TaxonomyError(message.format(least=number(hectares)))
    return tiling
