"""Reads the START layer: the centres from which k-means sets out."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...arraytypes import Floats, Ints
from ...errors import TaxonomyError
from ...outputs.centroids import SUMMARY_FIELDS
from ...progress import Progress
from ...space.dataset import read_like
from ...space.embedding import Embedding
from ...space.space import members
from ...table import Source
from ...text import tr


@dataclass(frozen=True)
class Starts:
    points: Floats  # in the space of the input
    rows_of_group: dict[str, Ints] | None = None  # None if all groups start from all of them

    def of_group(self, group: str | None) -> Floats:
        if self.rows_of_group is None or group is None:
            return self.points
        if group not in self.rows_of_group:
            message = tr("The starting centres have none for the group “{group}”. Add one.")
            raise TaxonomyError(message.format(group=group))
        return self.points[self.rows_of_group[group]]


def read_starts(
    source: Source, embedding: Embedding, group_field: str | None, progress: Progress
) -> Starts:
    """If the layer has the group field, each group starts from its own centres."""
    codings = [replace(coding, name=_name_in(source, coding.name)) for coding in embedding.codings]
    embedding = replace(embedding, codings=codings)
    if group_field:
        group_field = _name_in(source, group_field)
    grouped = group_field in source.field_names
    start = read_like(source, embedding, progress, group_field if grouped else None)
    for cause, faulty in start.faults(location=True, fields=True).items():
        if faulty.any():
            message = tr("Among the starting centres, {feature} has {cause}. Correct it.")
            feature = start.feature_names(int(faulty.argmax()))
            raise TaxonomyError(message.format(feature=feature, cause=cause))
    points = embedding.points(start.readings)
    if start.groups is None:
        return Starts(points)
    texts = start.groups.texts
    return Starts(points, dict(zip(texts, members(start.groups.codes, len(texts)), strict=True)))


def _name_in(source: Source, name: str) -> str:
    """In a CENTROIDS layer, the mean of a field called SIZE is under SIZE_2."""
    is_centroids = set(SUMMARY_FIELDS) <= set(source.field_names)
    return f"{name}_2" if is_centroids and name.upper() in SUMMARY_FIELDS else name
