"""Connects the search for sites to the pipeline."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...arraytypes import Array, Floats
from ...count.size_limits import Sizes
from ...errors import TaxonomyError
from ...outputs.outcome import Outcome
from ...outputs.report.key import length
from ...outputs.wording import percent
from ...progress import Progress
from ...run.array_inputs import ArrayInputs, checked_array
from ...run.clusterer import Clusterer, ExtraInputs, Suggestion, Task
from ...run.prepare import Prepared
from ...space.kinds.roads.along_roads import AlongRoads
from ...space.kinds.tables.layouts import read_pairs
from ...space.measure import Matrix
from ...space.partition import Partition
from ...space.principal_axes import mapped
from ...spec.tool import Values
from ...text import tr
from .layers.outputs import line_table, require_shared_room, site_labels, site_table
from .layers.reading import SiteFields, capacities_of, field_in, read_sites
from .layers.trip_table import with_trips
from .problem import Problem
from .proof import proof_details, proof_sentence
from .report import site_report
from .saved import NEAREST_SITE
from .site_list import CANDIDATES, EXISTING, INPUT, Inputs, SiteList, posed
from .sites import Demand, solve
from .siting import (
    UNSERVED,
    Siting,
    alternatives,
    as_classes,
    service_of,
    totals,
    trips_of,
)
from .straight_lines import StraightLines

_USUAL_COUNT = 5


def _cluster(task: Task[Inputs]) -> Siting:
    values = task.values
    sites = task.extra.of_group(task.group, task.rows)
    if len(sites) == 0:
        raise TaxonomyError(tr("There is no existing site or candidate. Add one to this group."))
    new_capacity = values["MAX_SIZE"] or np.inf
    if not task.extra.layers:  # arrays, which are read without the parameters
        capacities = np.where(np.isinf(sites.capacities), new_capacity, sites.capacities)
        sites = replace(sites, capacities=capacities)
    problem, sites, stand_ins = posed(
        task.space, Sizes.of(task.extra.sizes, task.rows).values, sites
    )
    problem = replace(problem, anywhere=values["ANYWHERE"], new_capacity=new_capacity)
    demand = _demand(task, problem)

    def name(feature: int) -> str:
        return task.name(int(np.searchsorted(stand_ins, feature)))

    # The other counts take two more searches, too many to make for each of many groups.
    with_alternatives = task.reported and task.group is None
    progress = task.progress.part(0, 0.6 if with_alternatives else 1)
    seed = values["SEED"]
    solution = solve(
        problem, demand, effort=task.effort, seed=seed, name=name, progress=progress.part(0, 0.98)
    )
    labels, used, idle = as_classes(solution, problem, sites)
    trips = trips_of(solution, problem, progress.part(0.98, 1))
    service = service_of(len(solution.sites), trips, problem.weights)
    siting = Siting(
        labels[stand_ins],
        used.points,
        solution.criterion,
        gaps=None if isinstance(problem.distances, StraightLines) else trips[stand_ins],
        classless=None if demand.radius is None else UNSERVED,
        sites=used,
        idle=idle,
        bound=solution.bound,
        covered=service.covered,
        total_weight=float(problem.weights.sum()),
        demand=demand,
        layers=task.extra.layers,
    )
    if not with_alternatives:
        return siting
    rest = task.progress.part(0.6, 1)
    others = alternatives(problem, solution, service, demand.radius, task.effort, seed, rest)
    return replace(siting, alternatives=others)


def _demand(task: Task[Inputs], problem: Problem) -> Demand:
    values = task.values
    count = values["CLUSTERS"] or None
    radius = None if values["RADIUS"] is None else float(task.space.outward(values["RADIUS"]))
    existing = int(np.count_nonzero(problem.existing))
    if count is None and radius is None:
        only_allocates = task.extra.has(EXISTING) and not task.extra.has(CANDIDATES)
        count = existing if only_allocates and not values["ANYWHERE"] else _USUAL_COUNT
        if count == 0:
            raise TaxonomyError(tr("There is no existing site. Add one, or set CLUSTERS."))
    if count is not None and count < existing:
        message = tr(
            "There are {existing} existing sites, which count towards the {count} sites asked for. "
            "Set CLUSTERS to {existing} plus the number of new sites. To choose among the existing "
            "sites, give them as candidates."
        )
        raise TaxonomyError(message.format(existing=existing, count=count))
    if count is not None and count > len(problem.existing):
        message = tr(
            "{wanted} classes were asked for, but there are only {count} distinct places for "
            "sites, so each has one."
        )
        task.progress.warn(message.format(wanted=count, count=len(problem.existing)))
        count = len(problem.existing)
    return Demand(count, radius, values["COVERAGE"] / 100)


def _inputs_of_layers(prepared: Prepared, values: Values, progress: Progress) -> Inputs:
    fields = SiteFields(
        capacity=values["CAPACITY_FIELD"],
        default_capacity=values["MAX_SIZE"],
        site_id=values["SITE_ID_FIELD"],
        feature_id=values["ID_FIELD"],
        group=values["GROUP_FIELD"],
    )
    given = []
    layers = {}
    for origin, source in ((EXISTING, values["EXISTING"]), (CANDIDATES, values["CANDIDATES"])):
        if source is not None:
            sites, layers[origin] = read_sites(origin, source, prepared, fields, progress)
            given.append(sites)
    own = None
    if _features_are_candidates(values):
        layers[INPUT] = prepared.dataset
        # Sites that may stand anywhere are not those features, and take no capacity from them.
        if values["ANYWHERE"] and fields.capacity and fields.default_capacity is None:
            raise TaxonomyError(
                tr("Set MAX_SIZE: it is the capacity of the sites placed anywhere.")
            )
        own_fields = replace(fields, capacity=None) if values["ANYWHERE"] else fields
        capacities = capacities_of(prepared.dataset, prepared.rows, own_fields)
        own = SiteList.of(INPUT, prepared.rows, prepared.space.points, capacities)
        if isinstance(prepared.space.measure, Matrix):
            own = replace(own, trips=prepared.space.measure.table)
        elif isinstance(prepared.space.measure, AlongRoads):
            stops = prepared.space.measure.departures()
            own = replace(own, points=stops.places, stops=stops)
    if fields.capacity and not any(field_in(d.source, fields.capacity) for d in layers.values()):
        message = tr("No layer of sites has the capacity field “{field}”. Check its name.")
        raise TaxonomyError(message.format(field=fields.capacity))
    inputs = Inputs(given, own, prepared.sizes, layers)
    if not _reads_distances(values):
        return inputs
    return with_trips(inputs, prepared, lambda ids: read_pairs(values, ids, progress), progress)


def _features_are_candidates(values: Values) -> bool:
    """In pure allocation they are too, where nothing is lacking, for the report's one site more."""
    if values["CANDIDATES"] is not None:
        return False
    wants_new_sites = values["CLUSTERS"] or values["RADIUS"] is not None or values["ANYWHERE"]
    if values["EXISTING"] is None or wants_new_sites:
        return True
    return values["DISTANCES"] is None and values["CAPACITY_FIELD"] is None


def _reads_distances(values: Values) -> bool:
    """A table between the features alone is read as every tool reads it."""
    has_sites = values["EXISTING"] is not None or values["CANDIDATES"] is not None
    return has_sites and values["DISTANCES"] is not None


def _capacity_of_input(values: Values) -> list[str]:
    field = field_in(values["INPUT"], values["CAPACITY_FIELD"])
    return [field] if field and _features_are_candidates(values) else []


def _inputs_of_arrays(inputs: ArrayInputs) -> Inputs:
    given = []
    for origin, keyword in ((EXISTING, "existing"), (CANDIDATES, "candidates")):
        points = inputs.more_points(keyword)
        if points is not None:
            given.append(_sites_of_array(origin, points, inputs).in_own_order([]))
    own = None
    if inputs.given["candidates"] is None:
        points = (
            inputs.points if inputs.whitening is None else mapped(inputs.points, inputs.whitening)
        )
        own = _sites_of_array(INPUT, points, inputs)
    return Inputs(given, own, inputs.amounts("sizes"), {})


def _sites_of_array(origin: int, points: Floats, inputs: ArrayInputs) -> SiteList:
    keyword = "existing_capacities" if origin == EXISTING else "capacities"
    capacities = np.full(len(points), np.inf)
    if inputs.given[keyword] is not None:
        capacities = checked_array(keyword, inputs.given[keyword], 1)
        if len(capacities) != len(points) or capacities.min() < 0:
            raise TaxonomyError(f"{keyword} must have one value, zero or above, for each site.")
    return SiteList.of(origin, np.arange(len(points)), points, capacities)


def _sort_keys(inputs: Inputs) -> list[Array]:
    keys = [] if inputs.sizes is None else [inputs.sizes]
    return keys if inputs.own is None else [*keys, inputs.own.capacities]


def _results(outcome: Outcome) -> dict[str, Any]:
    """Also says them in the log."""
    require_shared_room(outcome)
    sitings = [part.found_as(Siting) for part in outcome.parts]
    criterion, bound, covered = totals(sitings)
    progress = outcome.progress
    idle = sum(len(siting.idle) for siting in sitings)
    if idle:
        message = tr("Sites that serve nobody: {count}. They are among the sites, without a class.")
        progress.warn(message.format(count=idle))
    if outcome.count:
        service = service_of(outcome.count, outcome.distances, outcome.space.weights)
        message = tr("Served: {share}. The mean trip is {mean}, and the longest {longest}.")
        progress.info(
            message.format(
                share=percent(covered / 100),
                mean=length(outcome, service.mean_trip),
                longest=length(outcome, service.longest_trip),
            )
        )
    progress.info(f"{proof_sentence(criterion, bound)} {proof_details(outcome)}".strip())
    return {"BOUND": bound, "COVERED": covered}


def _suggest(task: Task[Inputs], found: Partition) -> Suggestion | None:
    values = task.values
    sites_are_counted = bool(values["CLUSTERS"]) or values["EXISTING"] is not None
    if values["RADIUS"] is None or (sites_are_counted and found.count == 1):
        return None
    if _reads_distances(values):  # the space then only orders the rows
        return Suggestion("RADIUS", None)
    return Suggestion.of_radius(task, "RADIUS")


METHOD = Clusterer(
    _cluster,
    NEAREST_SITE,
    ExtraInputs(
        _inputs_of_layers,
        _inputs_of_arrays,
        keywords={
            "existing": "A k x d array of sites that stay. They count towards clusters.",
            "candidates": "An m x d array of places for new sites. Without it, the points are.",
            "existing_capacities": "The capacity of each existing site, in place of max_size.",
            "capacities": "The capacity of each candidate, in place of max_size.",
            "sizes": "What each point uses of its site's capacity. Without it, each uses 1.",
        },
        sort_keys=_sort_keys,
    ),
    merges_duplicates=False,  # capacities may part them; otherwise `posed` merges them
    outputs={"CENTROIDS": site_table, "LINES": line_table, "REPORT": site_report},
    more_fields=_capacity_of_input,
    reads_distances=_reads_distances,
    more_results=_results,
    describe=site_labels,
    divides_map=True,
    suggest=_suggest,
)
