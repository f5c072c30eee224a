"""A temporary layer made from a copy of a GeoPackage's table.

QGIS takes longer to put a large layer into memory than a method takes to classify it, so such a
layer stays in its copy, among Processing's temporary files.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsExpression,
    QgsFeatureIterator,
    QgsFeatureRequest,
    QgsFields,
    QgsProcessingUtils,
    QgsVectorLayer,
)
from qgis.PyQt import sip

from ...core.arraytypes import Ints
from ...core.progress import Progress
from ..stand_in import FileInUse, StandIn
from .sink import Layout, Sink, open_layer

FEWEST_IN_A_FILE = 100_000  # features; fewer are in memory within half a second
_ROWS = 65_536  # between two looks at the cancel button
_COPYING = 0.25  # the share of the time, where the features then go into memory

_files: dict[Path, FileInUse] = {}


def write_temporary(
    sink: Sink,
    layout: Layout,
    ids: Ints,
    copy_into: Callable[[Path, Progress], None],
    progress: Progress,
) -> None:
    """`copy_into` fills an empty table with the features, keyed by their rising `ids`."""
    _delete_unused_files()
    # In QGIS's own spelling, by which it knows a file to be temporary.
    address = QgsProcessingUtils.generateTempFilename(f"{sink.destination.output.name}.gpkg")
    path = Path(address)
    # A memory layer numbers its features from 1, and a script may look them up by row number.
    numbered_by_row = ids[0] == 1 and ids[-1] == len(ids)
    may_stay = sink.destination.temporary and len(ids) >= FEWEST_IN_A_FILE and numbered_by_row
    with ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, path.parent, ignore_errors=True)
        table = replace(sink.destination, path=path, table=path.stem)
        replace(sink, destination=table, staged=path).empty_table(replace(layout, keep_fid=True))
        copy_into(path, progress if may_stay else progress.part(0, _COPYING))
        if may_stay and _passes_for_memory(address, layout):
            _leave_in_file(sink, layout, address)
            cleanup.pop_all()
        else:
            with closing(_in_blocks(path, ids, progress.part(_COPYING, 1))) as blocks:
                sink.write(blocks, layout)


def _passes_for_memory(address: str, layout: Layout) -> bool:
    """QGIS warns of losing a file's layer only if it lies in the system's temporary folder."""
    layer = open_layer(address)
    same_fields = _described(layer.fields()) == _described(layout.fields)
    return bool(layer.isTemporary() and same_fields and layer.wkbType() == layout.wkb_type)


def _described(fields: QgsFields) -> list[tuple[object, ...]]:
    return [(field.name(), field.type(), field.length(), field.precision()) for field in fields]


def _leave_in_file(sink: Sink, layout: Layout, address: str) -> None:
    """Processing makes, names and registers an empty layer, and the stand-in takes its place."""
    sink.write([], layout)
    empty = sink.layer
    options = QgsVectorLayer.LayerOptions(sink.context.transformContext(), loadDefaultStyle=False)
    options.skipCrsValidation = True
    layer = StandIn(address, empty.name(), options)
    layer.setId(empty.id())
    layer.setCustomProperties(empty.customProperties())
    layer.setCrs(layout.crs)
    for index, field in enumerate(layout.fields):
        layer.setFieldAlias(index, field.alias())
    store = sink.context.temporaryLayerStore()
    store.removeMapLayer(empty)
    store.addMapLayer(layer)
    layer.file_in_use.keep_python_half()
    _files[Path(address)] = layer.file_in_use


def _in_blocks(
    path: Path, ids: Ints, progress: Progress
) -> Generator[QgsFeatureIterator, None, None]:
    """QGIS takes the features from these without Python's help."""
    layer = open_layer(path)
    for start in range(0, len(ids), _ROWS):
        progress(start / len(ids))
        block = ids[start : start + _ROWS]
        request = QgsFeatureRequest(QgsExpression(f"fid >= {block[0]} AND fid <= {block[-1]}"))
        with closing(layer.getFeatures(request)) as features:
            yield features


def _delete_unused_files() -> None:
    """So that a script's loop does not fill the disk. QGIS deletes the rest when it closes."""
    for path, in_use in list(_files.items()):
        with suppress(OSError):
            # A tool that is running, or a project that was saved and opened, may have it open.
            if sip.isdeleted(in_use) and not _is_open(path):
                path.unlink()
                shutil.rmtree(path.parent, ignore_errors=True)
                _files.pop(path, None)


def _is_open(path: Path) -> bool:
    """In this process. Windows is not asked, as it refuses to delete an open file."""
    if os.name == "nt":
        return False
    file = path.stat()
    for descriptor in os.listdir("/dev/fd"):
        with suppress(OSError):  # it has been closed since
            if os.path.samestat(os.fstat(int(descriptor)), file):
                return True
    return False
