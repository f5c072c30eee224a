"""The tool that turns classes into polygons which tile the area."""

from __future__ import annotations

from dataclasses import replace

from ...spec.class_names import CLASS_NAMES
from ...spec.common import (
    CATEGORY_FIELDS,
    CLASS_FIELD,
    EXPLAINED,
    FIELD_NAME,
    FIELD_WEIGHTS,
    FIELDS,
    INPUT,
    NUM_CLUSTERS,
    OUTPUT,
    REPORT,
    SCALING,
    UNCLASSIFIED,
)
from ...spec.tool import Output, Parameter, ScalarResult, Tool
from ...text import tr


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = Tool(
    id="zones",
    name=tr("Zones from classes (Voronoi and sieve)"),
    job="divide",
    page="methods/zones.md",
    group="understanding",
    help=tr(
        "Use it when points or polygons have classes, and you need a clean map of them: "
        "management zones from a yield map, soil units from samples, or land types without "
        "specks.\n\n"
        "The zones cover the area with no gaps and no overlaps. A patch under the minimum area "
        "joins the neighbour that it is most like, so choose the fields that the classes were made "
        "from. Areas are hectares on the ground, in any CRS."
    ),
    tags=(
        *("zones", "management zones", "precision agriculture", "farm", "yield", "prescription"),
        *("variable rate", "voronoi", "thiessen", "polygons", "dissolve", "eliminate", "sieve"),
        *("minimum mapping unit", "generalise", "smooth", "cluster", "зоны", "zoning"),
        *("generalize", "soil map"),
    ),
    basic=("INPUT", "CLASS_FIELD", "FIELDS", "MIN_AREA", "BOUNDARY", "SMOOTH"),
    parameters=(
        replace(INPUT, help=tr("Points or polygons. A line counts as the point at its centroid.")),
        Parameter(
            "CLASS_FIELD",
            "field",
            tr("Class field"),
            tr("Each value is a class. Features where it is NULL or blank are left out."),
            suggested="CLASS_ID",
        ),
        replace(
            FIELDS,
            label=tr("Fields that say which patches are alike"),
            help=tr(
                "A small patch joins the neighbour with the nearest means of these fields, and "
                "each zone gets its means. With none, classes that often adjoin count as alike."
            ),
        ),
        Parameter(
            "MIN_AREA",
            "number",
            tr("Smallest zone (hectares)"),
            tr("Smaller patches join a neighbour. With 0, all are kept."),
            default=0.0,
            minimum=0,
        ),
        Parameter(
            "BOUNDARY",
            "layer",
            tr("Boundary"),
            tr(
                "Polygons, in any CRS, that the zones fill exactly. Features outside them are left "
                "out. Without it the zones cover the features' own extent, which may be concave."
            ),
            of_polygons=True,
            optional=True,
        ),
        Parameter(
            "SMOOTH",
            "flag",
            tr("Smooth the borders between points"),
            tr(
                "Borders become curves, and strips that are narrow for the smallest zone go. "
                "Without it they run midway between the points. Polygons keep their own borders."
            ),
            default=True,
        ),
        CATEGORY_FIELDS,
        SCALING,
        FIELD_WEIGHTS,
        replace(
            FIELD_NAME, label=tr("Name of the field for the zone's class"), default="ZONE_CLASS"
        ),
        CLASS_NAMES,
    ),
    outputs=(
        Output(
            "ZONES",
            "table",
            tr("Zones"),
            tr("One polygon a patch, with its class, its hectares and the means of the fields."),
            by_default=True,
        ),
        replace(
            OUTPUT,
            label=tr("Features by zone"),
            help=tr("Every input feature, with the class and the number of its zone."),
        ),
        replace(REPORT, help=tr("One self-contained page with a map and a table of the zones.")),
    ),
    results=(
        ScalarResult("NUM_ZONES", "number", tr("Number of zones")),
        NUM_CLUSTERS,
        CLASS_FIELD,
        UNCLASSIFIED,
        EXPLAINED,
    ),
    method=_method,
)
