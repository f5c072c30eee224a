"""The fitted map from features to points of a space. Saved models keep it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..errors import TaxonomyError
from ..geo.ellipsoid import Ellipsoid
from ..geo.ground import Ground
from ..progress import Progress
from ..reading.fields import Variable
from ..spec.tool import Values
from ..text import tr
from .coding import UNSCALED_UNITS, Coding, fit_coding, total_variance
from .metrics import power_of, stretch
from .principal_axes import mapped, whitening
from .space import HAMMING, Space


@dataclass(frozen=True)
class Readings:
    """Features as read, before any scaling."""

    size: int
    variables: dict[str, Variable]
    places: Floats | None  # ground coordinates, NaN for a feature without a location

    def take(self, rows: Ints) -> Readings:
        variables = {name: variable.take(rows) for name, variable in self.variables.items()}
        return Readings(len(rows), variables, None if self.places is None else self.places[rows])


def location_share(values: Values) -> float:
    """Location's share as the parameters set it: all, when no field is chosen."""
    return float(values["LOCATION_SHARE"]) if values["FIELDS"] or values["CATEGORY_FIELDS"] else 1.0


@dataclass(frozen=True)
class Embedding:
    """Each field is coded and weighted, the fields are whitened, and location is put in front."""

    codings: list[Coding]
    ground: Ground | None  # None when location does not count
    location_scale: float = 1.0
    power: float = 2.0
    whitening: Floats | None = None  # of the fields, or of location when it stands alone
    fills_missing: bool = False

    @staticmethod
    def fit(
        readings: Readings, ground: Ground | None, values: Values, progress: Progress
    ) -> Embedding:
        """Learns the scaling from `readings`, all of whose rows must be usable."""
        share = location_share(values)
        metric = values["METRIC"]
        codings = [] if share == 1 else _fit_codings(readings, values, progress)
        embedding = Embedding(
            codings,
            ground if share > 0 else None,
            power=power_of(metric, values.get("POWER")),
            fills_missing=values["MISSING"] == "fill",
        )
        _check_metric(metric, share, embedding)
        if metric == "mahalanobis":
            # Estimated before weighting, or the weights would cancel.
            axes = embedding._unwhitened_axes(readings, [1.0] * len(codings))
            embedding = replace(embedding, whitening=whitening(axes))
        if codings and share > 0 and readings.places is not None:
            # Stretch location until it has its share of the total variance.
            of_fields = total_variance(replace(embedding, ground=None).points(readings))
            of_location = total_variance(readings.places) or 1.0
            scale = math.sqrt(share / (1 - share) * of_fields / of_location)
            embedding = replace(embedding, location_scale=scale)
        return embedding

    @property
    def on_the_ground(self) -> bool:
        """Whether distances are metres on the ground."""
        scaled = bool(self.codings) or self.whitening is not None
        return not scaled and self.ground is not None and self.ground.in_metres

    @property
    def units(self) -> str:
        """What distances are measured in, for the log and the report."""
        if self.ground is None or self.codings or self.whitening is not None:
            return tr("scaled units")
        return tr("metres on the ground") if self.ground.in_metres else tr("layer units")

    def space(self, readings: Readings, weights: Floats | None = None) -> Space:
        surface = self.ground.ellipsoid if self.ground else None
        if surface is not None:
            scale = self.location_scale
            surface = Ellipsoid(surface.major * scale, surface.minor * scale)
        weighs_axes = self.power == HAMMING and self.codings
        return Space.of(
            self.points(readings),
            weights,
            power=self.power,
            axis_weights=np.array([c.weight for c in self.codings]) if weighs_axes else None,
            surface=surface,
        )

    def points(self, readings: Readings) -> Floats:
        """n x d: location first, if it counts, and then the fields in order."""
        if self.power == HAMMING and self.codings:
            return np.column_stack([c.codes(readings.variables[c.name]) for c in self.codings])
        axes = self._unwhitened_axes(
            readings, [stretch(c.weight, self.power) for c in self.codings]
        )
        if self.whitening is not None:
            axes = mapped(axes, self.whitening)
        if self.codings and self.ground is not None and readings.places is not None:
            return np.hstack((readings.places * self.location_scale, axes))
        return axes

    def unseen(self, readings: Readings) -> Bools:
        """Which rows have a new category, or a far-off number that the scaling draws in."""
        found = np.zeros(readings.size, dtype=bool)
        for coding in self.codings:
            if coding.levels is not None:
                found |= coding.codes(readings.variables[coding.name]) < 0
            elif coding.transform is not None:
                found |= coding.transform.hides(readings.variables[coding.name].values)
        return found

    def _unwhitened_axes(self, readings: Readings, stretches: list[float]) -> Floats:
        """The fields' axes; without fields, location; with neither, one axis of zeros."""
        if self.codings:
            pairs = zip(self.codings, stretches, strict=True)
            return np.hstack([c.axes(readings.variables[c.name]) * s for c, s in pairs])
        if self.ground is not None and readings.places is not None:
            return readings.places
        return np.zeros((readings.size, 1))


def _fit_codings(readings: Readings, values: Values, progress: Progress) -> list[Coding]:
    codings: list[Coding] = []
    for name, variable in readings.variables.items():
        progress(len(codings) / len(readings.variables))
        weight = values["FIELD_WEIGHTS"].get(name, 1.0)
        coding = fit_coding(variable, values["SCALING"], weight)
        if coding is None:
            progress.warn(tr("Field “{field}” is constant and was left out.").format(field=name))
        elif weight > 0:
            codings.append(replace(coding, verbatim=name in values["CATEGORY_FIELDS"]))
    if values["SCALING"] == "none" and values["METRIC"] not in ("hamming", "mahalanobis"):
        _log_time_units(codings, progress)
    if values["SCALING"] == "log":
        _log_skewed_fields(codings, progress)
    if values["SCALING"] in ("zscore", "log", "ranks"):  # each gives a field a variance of 1
        return codings
    return _categories_scaled_like_numbers(codings, readings)


def _log_time_units(codings: list[Coding], progress: Progress) -> None:
    in_days = tr("Field “{field}” is not scaled, so its distances are in days.")
    in_hours = tr("Field “{field}” is not scaled, so its distances are in hours.")
    for coding in codings:
        if coding.levels is None and coding.kind in UNSCALED_UNITS:
            message = in_hours if coding.kind == "time" else in_days
            progress.info(message.format(field=coding.name))


def _log_skewed_fields(codings: list[Coding], progress: Progress) -> None:
    names = ", ".join(f"“{coding.name}”" for coding in codings if coding.transform is not None)
    if names:
        progress.info(tr("Skewed, and so compared on a log scale: {fields}.").format(fields=names))
    else:
        progress.info(tr("No field is skewed enough for a log scale."))


def _categories_scaled_like_numbers(codings: list[Coding], readings: Readings) -> list[Coding]:
    """A category is to count as much as one field, whatever spread the scaling gives a field."""
    numeric = [coding for coding in codings if coding.levels is None]
    if len(numeric) in (0, len(codings)):
        return codings
    variances = [total_variance(c.axes(readings.variables[c.name])) for c in numeric]
    spread = math.sqrt(sum(variances) / len(variances))
    return [c if c.levels is None else replace(c, scale=c.scale / spread) for c in codings]


def _check_metric(metric: str, share: float, embedding: Embedding) -> None:
    if 0 < share < 1 and metric not in ("euclidean", "mahalanobis"):
        raise TaxonomyError(
            tr(
                "Location and fields together need the Euclidean or Mahalanobis distance. "
                "Choose one of those, or a location share of 0 or 1."
            )
        )
    on_globe = embedding.ground is not None and embedding.ground.ellipsoid is not None
    if on_globe and not embedding.codings and metric != "euclidean":
        raise TaxonomyError(
            tr(
                "This distance measure depends on the map's axes, and the layer's CRS is not true "
                "to scale over the data. Reproject the layer to a local CRS such as UTM, or use "
                "the Euclidean distance."
            )
        )
