"""The tool for the best sites."""

from __future__ import annotations

from dataclasses import replace

from ...errors import TaxonomyError
from ...spec.common import CENTROIDS, CLUSTERS, SEED, WEIGHT_FIELD, clustering_tool, distance
from ...spec.distance_table import DISTANCE_TABLE
from ...spec.roads import ONEWAY_FIELD, ROAD_NETWORK
from ...spec.sizes import MAX_SIZE, SIZE_FIELD
from ...spec.tool import Output, Parameter, ScalarResult, Values
from ...text import tr


def _check(values: Values) -> None:
    if values["ANYWHERE"] and values.get("CANDIDATES") is not None:
        message = tr("New sites stand either at candidates or anywhere. Choose one of the two.")
        raise TaxonomyError(message)
    is_straight = values["METRIC"] == "euclidean" and values.get("DISTANCES") is None
    if values["ANYWHERE"] and (not is_straight or values.get("NETWORK") is not None):
        message = tr(
            "Sites can stand anywhere only with straight-line distances. Turn ANYWHERE off, or use "
            "the Euclidean distance without a distance table or a road network."
        )
        raise TaxonomyError(message)
    if values["COVERAGE"] < 100 and (values["RADIUS"] is None or values["CLUSTERS"]):
        message = tr(
            "COVERAGE asks for the fewest sites that bring that share within a radius. Give a "
            "RADIUS and no number of sites, or leave COVERAGE at 100."
        )
        raise TaxonomyError(message)


def _method() -> object:
    from .wiring import METHOD

    return METHOD


_PARAMETERS = (
    replace(
        CLUSTERS,
        label=tr("Number of sites, with the existing ones"),
        help=tr(
            "Left empty or 0, it is the fewest that the radius allows. Without a radius it is 5, "
            "or, with existing sites and no candidates, just those."
        ),
        default=None,
        optional=True,
    ),
    distance(
        "RADIUS",
        tr("Longest trip"),
        tr("A feature farther than this from every site is not served, and has no class."),
    ),
    Parameter(
        "COVERAGE",
        "number",
        tr("Share to serve within the longest trip (%)"),
        tr("Of the weight. It applies when a longest trip is given, and no number of sites."),
        default=100.0,
        above=0,
        maximum=100,
    ),
    Parameter(
        "EXISTING",
        "layer",
        tr("Existing sites"),
        tr("They stay where they are, and count towards the number of sites."),
        optional=True,
    ),
    Parameter(
        "CANDIDATES",
        "layer",
        tr("Candidate sites (none: the input's own features)"),
        tr("The places that may get a new site. If fields are compared, it needs those too."),
        optional=True,
    ),
    Parameter(
        "ANYWHERE",
        "flag",
        tr("New sites may stand anywhere"),
        tr("Not only at features. It needs straight-line distances, and heeds no lake or border."),
        default=False,
    ),
    replace(
        MAX_SIZE,
        label=tr("Capacity of every site"),
        help=tr("The most features that a site serves, or the largest sum of the size field."),
    ),
    # These two are text, because a list of fields in the dialog can follow only one layer.
    Parameter(
        "CAPACITY_FIELD",
        "text",
        tr("Name of the field with each site's own capacity"),
        tr(
            "A field of the existing sites and the candidates. A site that has no value takes the "
            "capacity of every site."
        ),
        optional=True,
    ),
    replace(
        SIZE_FIELD,
        help=tr(
            "What each feature uses of its site's capacity, such as pupils. To make its trip count "
            "for as much, choose it as the weight field too."
        ),
    ),
    Parameter(
        "SITE_ID_FIELD",
        "text",
        tr("Name of the sites' ID field"),
        tr(
            "A field of the existing sites and the candidates, by which outputs and a distance "
            "table name them. Left empty, it is the input's ID field if they have it, and "
            "otherwise the row number."
        ),
        optional=True,
    ),
    *ROAD_NETWORK,
    ONEWAY_FIELD,
    replace(
        DISTANCE_TABLE[0],
        help=DISTANCE_TABLE[0].help
        + " "
        + tr("With existing sites or candidates, it has the distances from those to the features."),
    ),
    *DISTANCE_TABLE[1:],
    SEED,
)

_COMMON = clustering_tool(
    id="sites",
    name=tr("Best sites (location-allocation)"),
    job="divide",
    page="methods/sites.md",
    help=tr(
        "Use it to decide where depots, clinics or schools should stand, and who goes to which.\n\n"
        "Give a number of sites for the shortest trips in all. Give a longest trip for the fewest "
        "sites that serve everyone within it. Give both for the sites that serve the most. Give "
        "only existing sites to allocate the features to them, such as pupils to schools.\n\n"
        "Existing sites stay, and sites may have capacities. The log says whether the answer is "
        "the best possible, or how far from it it can be. With fields, the sites are the most "
        "typical features (k-medoids)."
    ),
    tags=(
        *("location-allocation", "facility location", "site selection", "p-median", "k-medoids"),
        *("pam", "set cover", "maximal coverage", "clinic", "school", "catchment", "service area"),
        *("capacity", "allocate", "hub", "weber", "facilities", "depots", "warehouses", "stores"),
        *("branches", "stations", "hospitals", "logistics", "accessibility", "travel time"),
        "drive time",
    ),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [0, 3], [9, 9], [9, 8]]
        >>> found = core.sites(points, clusters=2)
        >>> found.labels.tolist(), found.criterion, found.bound
        ([0, 0, 0, 1, 1], 4.0, 4.0)
    """,
    basic=("WEIGHT_FIELD", "CLUSTERS", "RADIUS", "EXISTING", "CANDIDATES", "NETWORK", "ID_FIELD"),
    parameters=_PARAMETERS,
    outputs=(
        Output(
            "LINES",
            "table",
            tr("Lines to the sites"),
            tr("A line from each feature that is served to its site, along the roads if any."),
        ),
    ),
    criterion=tr("Total weighted distance, number of sites, or weight served"),
    any_metric=True,
    check=_check,
)
_SITES = replace(
    CENTROIDS,
    label=tr("Sites"),
    help=tr("One point a site, with its ID, its load, its trips and the fields of its own layer."),
)
_WEIGHT = replace(
    WEIGHT_FIELD,
    help=tr("A feature's trip, or its being served, counts so many times."),
)

TOOL = replace(
    _COMMON,
    parameters=tuple(_WEIGHT if p is WEIGHT_FIELD else p for p in _COMMON.parameters),
    outputs=tuple(_SITES if output is CENTROIDS else output for output in _COMMON.outputs),
    results=(
        *_COMMON.results,
        ScalarResult("BOUND", "number", tr("Proven limit on the best possible criterion")),
        ScalarResult("COVERED", "number", tr("Percentage of the weight that is served")),
    ),
)
