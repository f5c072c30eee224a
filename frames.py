"""Every tool on GeoDataFrames and DataFrames, without QGIS. Functions are named by tool id.

result = frames.forel(towns, radius=50_000)
result.output, result.centroids, result.num_clusters
frames.kmeans(towns, fields=["income"], outlines=True, report="classes.html").outlines
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import pyproj
import shapely

from .core.arraytypes import Array, Floats, Ints
from .core.errors import TaxonomyError as TaxonomyError
from .core.files.publication import write_texts
from .core.methods import all_tools
from .core.names import free_names
from .core.progress import Progress
from .core.reading.guessed import check_for_lost_thousands
from .core.reading.layer import SAMPLE_ROWS
from .core.run.dispatch import run_tool
from .core.spec.functions import Keyword, tool_function
from .core.spec.tool import Output, Parameter, Tool
from .core.spec.validation import checked
from .core.table import Column, GeometryKind, Kind, Result, Table

_KINDS: dict[str, Kind] = {  # by what pandas infers
    "integer": "integer",
    "floating": "real",
    "mixed-integer-float": "real",
    "decimal": "real",
    "boolean": "boolean",
    "date": "date",
    "datetime": "datetime",
    "datetime64": "datetime",
    "time": "time",
    "timedelta": "time",
    "timedelta64": "time",
}
_NULLABLE = {"integer": "Int64", "boolean": "boolean"}


class Results(SimpleNamespace):
    """A run's outputs and results under their names in lower case, and its `log`.

    An output that was not asked for is None.
    """


def __dir__() -> list[str]:
    return [*all_tools(), "Results", "TaxonomyError"]


def __getattr__(tool_id: str) -> Callable[..., Results]:
    if tool_id not in all_tools():
        raise AttributeError(f"there is no tool {tool_id!r}; there are {', '.join(all_tools())}")
    tool = all_tools()[tool_id]
    keywords = [Keyword.of(p) for p in tool.parameters if p.name != "INPUT"]
    keywords += [_output_keyword(o) for o in tool.outputs if o.kind != "features"]
    globals()[tool_id] = function = tool_function(
        tool,
        __name__,
        partial(_run, tool),
        required={"input": "A GeoDataFrame, a GeoSeries or a DataFrame."},
        keywords=keywords,
        returns="The outputs and results under their names in lower case, and the log.",
    )
    return function


def _output_keyword(output: Output) -> Keyword:
    how = "True or False." if output.kind == "table" else "True for its text, or a path as well."
    return Keyword(output.name.lower(), output.by_default, f"{output.help} {how}")


def _run(tool: Tool, keywords: dict[str, Any]) -> Results:
    asked = {output.name: _asked(output, keywords) for output in tool.outputs}
    wanted = {name: how for name, how in asked.items() if how}
    values = checked(tool, {p.name: _value(p, keywords[p.name.lower()]) for p in tool.parameters})
    source: _FrameSource = values["INPUT"]
    progress = Progress()
    result = run_tool(tool, values, wanted.keys(), progress)
    for note in progress.notes:
        if note.warning:
            warnings.warn(note.text, stacklevel=3)
    found: dict[str, Any] = dict.fromkeys(output.name for output in tool.outputs)
    found |= result.values
    texts = []
    for name, content in result.outputs.items():
        found[name] = content if isinstance(content, str) else _frame(content, source)
        if isinstance(content, str) and wanted[name] is not True:
            texts.append((Path(wanted[name]), content))
    write_texts(texts)
    if "OUTPUT" in found:
        found["OUTPUT"], names = _extended(source, result)
        if "CLASS_FIELD" in found:
            found["CLASS_FIELD"] = names[found["CLASS_FIELD"] or next(iter(names))]
    log = [note.text for note in progress.notes]
    return Results(**{name.lower(): value for name, value in found.items()}, log=log)


def _asked(output: Output, keywords: dict[str, Any]) -> Any:
    """True or False, or the path to which a report or a model is also written."""
    if output.kind == "features":
        return True
    name = output.name.lower()
    asked = keywords[name]
    if isinstance(asked, str) and asked.lower() in ("true", "false"):
        raise TypeError(f"{name} is True or False, without quotes")
    if not isinstance(asked, str | os.PathLike):
        return bool(asked)
    if output.kind == "table":
        raise TypeError(f"{name} is True or False; to write a file, call result.{name}.to_file()")
    return asked


def _value(parameter: Parameter, value: Any) -> Any:
    """The value as the core wants it. A frame's columns may have names that are not text."""
    if value is None:
        return None
    if parameter.kind == "layer":
        return _FrameSource(parameter.name.lower(), value)
    if parameter.kind == "fields" and pd.api.types.is_list_like(value):
        return list(map(str, value))
    if parameter.kind == "names" and isinstance(value, pd.DataFrame | pd.Series):
        cells = value.astype(object).where(value.notna(), None)
        return cells.to_dict() if isinstance(value, pd.Series) else cells.to_numpy().tolist()
    if parameter.kind == "weights" and isinstance(value, Mapping | pd.Series):
        return {str(name): weight for name, weight in value.items()}
    return str(value) if parameter.kind in ("field", "fields", "file", "text") else value


class _FrameSource:
    """A frame as a layer. The named levels of its index count as fields."""

    def __init__(self, name: str, frame: Any) -> None:
        if isinstance(frame, geopandas.GeoSeries):
            frame = geopandas.GeoDataFrame(geometry=frame)
        if not isinstance(frame, pd.DataFrame):
            given = type(frame).__name__
            raise TypeError(f"{name} must be a GeoDataFrame or a DataFrame, not {given}")
        self.name = name
        self.frame = frame
        active = getattr(frame, "geometry", None)
        self.shapes = active if isinstance(active, geopandas.GeoSeries) else None
        self._fields = [
            (str(level), frame.index.get_level_values(position))
            for position, level in enumerate(frame.index.names)
            if level is not None and level not in frame.columns
        ]
        self._fields += [(str(n), cells) for n, cells in frame.items() if cells.dtype != "geometry"]
        self.field_names = [name for name, _ in self._fields]
        crs = None if self.shapes is None else self.shapes.crs
        self.crs = None if crs is None or crs.ellipsoid is None else _FrameCrs(crs)

    @cached_property
    def geometry(self) -> GeometryKind | None:
        if self.shapes is None:
            return None
        dimensions = set(shapely.get_dimensions(self._flat).tolist()) - {-1}
        return "point" if dimensions <= {0} else "polygon" if dimensions == {2} else "line"

    @cached_property
    def _flat(self) -> Array:
        shapes = np.array(self.shapes, dtype=object)
        shapes[shapely.is_empty(shapes)] = None
        raised = shapely.has_z(shapes)
        shapes[raised] = shapely.force_2d(shapes[raised])
        return shapes

    def read(self, fields: Sequence[str], shapes: bool, progress: Progress) -> Table:
        for name in fields:
            if self.field_names.count(name) > 1:
                raise TaxonomyError(f"{self.name} has two columns named “{name}”. Rename one.")
        columns = {name: _column(dict(self._fields)[name]) for name in fields}
        other_texts = cache(self._first_texts)
        for name, column in columns.items():
            check_for_lost_thousands(name, column, other_texts, progress)
        if not shapes:
            return Table(len(self.frame), columns)
        array = self._flat
        if (shapely.get_type_id(array) <= shapely.GeometryType.POINT).all():
            array = np.column_stack((shapely.get_x(array), shapely.get_y(array)))
        return Table(len(self.frame), columns, array, self.geometry)

    def with_any_shapes(self) -> _FrameSource:
        return self

    def peek(self, table: Table, rows: Ints, as_written: bool = False) -> dict[str, Column]:
        return {name: _shown(cells.take(rows)) for name, cells in self._fields}

    def _first_texts(self) -> list[list[str]]:
        rows = np.arange(min(len(self.frame), SAMPLE_ROWS))
        columns = [_shown(cells.take(rows)) for _, cells in self._fields]
        return [column.values.tolist() for column in columns if column.kind == "text"]


class _FrameCrs:
    def __init__(self, crs: pyproj.CRS) -> None:
        self._crs = crs
        self.wkt = crs.to_wkt()
        self.metres_per_unit = (
            None if crs.is_geographic else crs.axis_info[0].unit_conversion_factor
        )
        self.ellipsoid = (crs.ellipsoid.semi_major_metre, crs.ellipsoid.semi_minor_metre)
        # Naming no datum rules out a datum shift.
        self._lonlat = "+proj=longlat +a={!r} +b={!r} +no_defs".format(*self.ellipsoid)

    def other(self, wkt: str) -> _FrameCrs:
        return _FrameCrs(pyproj.CRS(wkt))

    def to_lonlat(self, xy: Floats) -> Floats:
        return _transform(xy, self._crs, self._lonlat)

    def from_lonlat(self, lonlat: Floats) -> Floats:
        return _transform(lonlat, self._lonlat, self._crs)

    def to_crs(self, xy: Floats, wkt: str) -> Floats:
        return _transform(xy, self._crs, wkt)


def _transform(xy: Floats, source: Any, target: Any) -> Floats:
    # With its network on, as conda sets it, PROJ fails offline for want of a datum grid that
    # would move all points alike by a metre or so.
    online = pyproj.network.is_network_enabled()
    pyproj.network.set_network_enabled(False)
    try:
        transformer = pyproj.Transformer.from_crs(source, target, always_xy=True)
        moved = np.column_stack(transformer.transform(xy[:, 0], xy[:, 1]))
    except pyproj.exceptions.ProjError:
        return np.full(xy.shape, np.nan)
    finally:
        pyproj.network.set_network_enabled(online)
    moved[~np.isfinite(moved).all(axis=1)] = np.nan
    return moved


def _column(cells: Any) -> Column:
    null = np.asarray(cells.isna())
    present = pd.Series(cells.array[~null])
    if isinstance(present.dtype, pd.CategoricalDtype):
        present = present.astype(present.dtype.categories.dtype)
    inferred = pd.api.types.infer_dtype(present)
    kind = _KINDS.get(inferred, "text")
    if kind == "integer" and len(present) and max(int(present.max()), -int(present.min())) >= 2**63:
        kind = "text"
    if kind == "text":
        present = present.astype(str)
    elif kind == "datetime":
        present = pd.to_datetime(present, utc=True).dt.tz_localize(None)
    elif kind == "time":
        present = pd.to_timedelta(present.astype(str) if inferred == "time" else present)
    column = Column.of(kind, present.to_numpy()).spread(np.flatnonzero(~null), len(null))
    if kind == "text":
        column.values[null] = ""
    return column


def _shown(cells: Any) -> Column:
    """A column that was not chosen may hold anything, so all but numbers are taken as text."""
    if cells.dtype.kind in "iuf":
        return _column(cells)
    null = np.asarray(cells.isna())
    texts = ["" if missing else str(cell) for cell, missing in zip(cells, null, strict=True)]
    return Column.of("text", texts, null)


def _cells(column: Column) -> Any:
    """An array, not a Series, so that nothing is aligned on an index that may repeat."""
    return pd.Series(column.values, dtype=_NULLABLE.get(column.kind)).mask(column.null).array


def _extended(source: _FrameSource, result: Result) -> tuple[Any, dict[str, str]]:
    taken = [*source.field_names, *map(str, source.frame.columns)]
    names = dict(zip(result.added, free_names(result.added, taken), strict=True))
    output = source.frame.copy()
    with warnings.catch_warnings():  # hundreds of memberships fragment the frame
        warnings.simplefilter("ignore", pd.errors.PerformanceWarning)
        for name, column in result.added.items():
            output[names[name]] = _cells(column)
    return output, names


def _frame(table: Table, source: _FrameSource) -> Any:
    frame = pd.DataFrame({name: _cells(column) for name, column in table.columns.items()})
    if table.shapes is None or source.shapes is None:
        return frame
    name = free_names(["geometry"], table.columns)[0]
    shapes: Any = table.shapes
    if shapes.ndim == 2:
        shapes = np.where(np.isnan(shapes[:, 0]), None, shapely.points(shapes))
    frame[name] = geopandas.GeoSeries(shapes, crs=source.shapes.crs)
    return geopandas.GeoDataFrame(frame, geometry=name)
