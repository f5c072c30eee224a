"""One run of a tool in Processing: layers in, the core's work, outputs out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from qgis.core import Qgis, QgsProcessingAlgorithm, QgsProcessingContext

from ..core.names import free_names
from ..core.progress import Progress
from ..core.run.dispatch import run_tool
from ..core.spec.tool import Tool
from ..core.spec.validation import checked
from ..core.table import Legend, Result
from ..core.text import tr
from .parameters import read_value
from .reading.origins import Origin
from .reading.reader import LayerSource, open_source
from .writing.cells import as_plain_text
from .writing.destinations import Destination
from .writing.loading import WrittenLayer
from .writing.replacing import resolve_destinations
from .writing.sink import Sink
from .writing.staging import Staging
from .writing.style import style_text
from .writing.writer import write_features, write_table


@dataclass(frozen=True)
class Job:
    values: dict[str, Any]
    destinations: dict[str, Destination]
    inputs: list[Origin]


def prepare_job(
    algorithm: QgsProcessingAlgorithm,
    tool: Tool,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
) -> Job:
    """All that touches the project's layers, which only the main thread may do."""
    given = {
        p.name: open_source(algorithm, parameters, p.name, context)
        if p.kind == "layer"
        else read_value(algorithm, p, parameters, context)
        for p in tool.parameters
    }
    values = checked(tool, given)
    for parameter in tool.parameters:
        if parameter.of_lines and values[parameter.name] is not None:
            values[parameter.name] = values[parameter.name].with_any_shapes()
    inputs = [file for v in values.values() if isinstance(v, LayerSource) for file in v.files]
    inputs += [Origin(str(values[p.name])) for p in tool.parameters if p.kind == "file"]
    destinations = resolve_destinations(algorithm, tool, parameters, context, inputs)
    if "OUTPUT" in destinations and values["INPUT"].wkb_type == Qgis.WkbType.Unknown:
        destinations["OUTPUT"] = destinations["OUTPUT"].for_mixed_geometry(context)
    return Job(values, destinations, inputs)


def run_job(
    algorithm: QgsProcessingAlgorithm,
    tool: Tool,
    job: Job,
    context: QgsProcessingContext,
    progress: Progress,
) -> tuple[dict[str, Any], list[WrittenLayer]]:
    values, destinations = job.values, job.destinations
    source: LayerSource = values["INPUT"]
    if "OUTPUT" in destinations:
        values["INPUT"] = source.for_writing(in_key_order=destinations["OUTPUT"].is_geopackage)
    if values.get("FIELD_NAME") and "OUTPUT" in destinations:
        # Settled before the run, so that every output calls the class field the same.
        limit = destinations["OUTPUT"].name_limit
        taken = free_names(source.field_names, limit=limit)
        asked = values["FIELD_NAME"].strip()
        values["FIELD_NAME"] = free_names([asked], [*taken, "fid"], limit)[0]
        if values["FIELD_NAME"] != asked:
            message = tr("The name “{asked}” is taken or too long, so the class field is “{name}”.")
            progress.info(message.format(asked=asked, name=values["FIELD_NAME"]))
    result = run_tool(tool, values, destinations.keys(), progress.part(0, 0.7))
    return _write(algorithm, result, source, job, context, progress.part(0.7, 1))


def _write(
    algorithm: QgsProcessingAlgorithm,
    result: Result,
    source: LayerSource,
    job: Job,
    context: QgsProcessingContext,
    progress: Progress,
) -> tuple[dict[str, Any], list[WrittenLayer]]:
    results = dict(result.values)
    legends: dict[str, Legend] = {}
    styles: dict[str, str | None] = {}
    destinations = job.destinations
    with Staging(job.inputs) as staging:
        for name, destination in destinations.items():
            content = result.outputs.get(name)
            if isinstance(content, str):
                staging.path_for(destination).write_text(content, encoding="utf-8")
                continue
            staged = staging.path_for(destination) if destination.staged else None
            sink = Sink(algorithm, context, staging.stand_in(destination), staged)
            if content is None:
                plain = replace(result, added=as_plain_text(result.added, destination))
                names = write_features(sink, source, plain, progress.part(0, 0.9))
                sink.check_server(len(next(iter(result.added.values())).values))
                if "CLASS_FIELD" in results:  # it is the first of the added columns
                    results["CLASS_FIELD"] = next(iter(names.values()))
            else:
                table = replace(content, columns=as_plain_text(content.columns, destination))
                names = write_table(sink, table, source.qgis_crs, progress.part(0.9, 0.9))
                sink.check_server(table.size)
            results[name] = sink.layer_id
            if result.legend is not None and result.legend.field in names:
                legends[name] = replace(
                    result.legend,
                    field=names[result.legend.field],
                    classless_field=names.get(result.legend.classless_field or ""),
                    time_field=names.get(result.legend.time_field or "", result.legend.time_field),
                )
                if staged and destination.is_geopackage and not destination.is_scratch:
                    styles[name] = style_text(staged, legends[name], name)
        progress(0.95)  # the last moment to cancel
        results |= staging.commit(while_waiting=lambda: progress(0.95), qml=styles)
    for name, destination in destinations.items():
        destination.load_on_completion(context, results[name])
    layers = [
        WrittenLayer(results[name], destination, legends.get(name), source.name)
        for name, destination in destinations.items()
        if destination.output.kind in ("features", "table")
    ]
    return results, layers
