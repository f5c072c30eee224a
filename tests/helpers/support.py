"""Builds layers, runs tools in real QGIS and reads their outputs back."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from qgis.core import (
    NULL,
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, QTime

_TYPES = {
    bool: QMetaType.Type.Bool,
    int: QMetaType.Type.LongLong,
    float: QMetaType.Type.Double,
    str: QMetaType.Type.QString,
    QDate: QMetaType.Type.QDate,
    QDateTime: QMetaType.Type.QDateTime,
    QTime: QMetaType.Type.QTime,
}


def layer(shapes=None, crs=None, kind=None, **columns):
    """A memory layer. `shapes` has (x, y) pairs, WKT or None; without it, a plain table."""
    columns = {n: v.tolist() if isinstance(v, np.ndarray) else list(v) for n, v in columns.items()}
    if shapes is not None:
        shapes = [
            s if s is None or isinstance(s, str) else f"Point({float(s[0])!r} {float(s[1])!r})"
            for s in shapes
        ]
        kind = kind or next(filter(None, shapes)).split("(")[0].replace(" ", "")
    made = QgsVectorLayer(kind or "None", "input", "memory")
    made.setCrs(QgsCoordinateReferenceSystem(crs) if crs else QgsCoordinateReferenceSystem())
    types = [type(next((v for v in c if v is not None), "")) for c in columns.values()]
    fields = [QgsField(name, _TYPES[t]) for name, t in zip(columns, types, strict=True)]
    made.dataProvider().addAttributes(fields)
    made.updateFields()
    features = []
    for row in range(len(shapes if shapes is not None else next(iter(columns.values())))):
        features.append(QgsFeature(made.fields()))
        features[-1].setAttributes([column[row] for column in columns.values()])
        if shapes is not None and shapes[row] is not None:
            features[-1].setGeometry(QgsGeometry.fromWkt(shapes[row]))
    assert made.dataProvider().addFeatures(features)[0]
    made.updateExtents()
    return made


def save(made, path, table=None):
    """Writes a layer to a file, or as one more table of a GeoPackage, and gives its address."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(Path(path).suffix)
    options.fileEncoding = "UTF-8"
    options.layerName = table or Path(path).stem
    if table and Path(path).exists():
        options.actionOnExistingFile = (
            QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
        )
    transforms = QgsProject.instance().transformContext()
    status = QgsVectorFileWriter.writeAsVectorFormatV3(made, str(path), transforms, options)
    assert status[0] == QgsVectorFileWriter.WriterError.NoError, status
    return f"{path}|layername={table}" if table else str(path)


def filtered(path, subset, folder):
    """A copy, as QGIS 3.40 can crash on opening a GeoPackage that a deleted layer had filtered."""
    made = opened(shutil.copyfile(path, folder / "filtered.gpkg"))
    made.setSubsetString(subset)
    return made


def opened(output):
    made = (
        QgsVectorLayer(str(output), "output", "ogr") if isinstance(output, str | Path) else output
    )
    assert made.isValid(), output
    return made


def column(output, name):
    """A field's values, with None for NULL."""
    return [None if f[name] == NULL else f[name] for f in opened(output).getFeatures()]


def coordinates(output):
    return np.array([tuple(f.geometry().asPoint()) for f in opened(output).getFeatures()])


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.infos, self.warnings = [], []

    def pushInfo(self, text):
        self.infos.append(text)

    def pushWarning(self, text):
        self.warnings.append(text)


@dataclass
class Run:
    results: dict
    log: Log = field(repr=False)

    def __getitem__(self, name):
        return self.results[name]

    @property
    def classes(self):
        return column(self["OUTPUT"], self["CLASS_FIELD"])

    @property
    def warnings(self):
        return "\n".join(self.log.warnings)

    @property
    def text(self):
        return "\n".join(self.log.infos + self.log.warnings)


def desktop_context():
    """A context with the desktop's default policy, which aborts on an invalid geometry."""
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    context.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.AbortOnInvalid)
    return context


def run(tool, source, *, context=None, log=None, **parameters):
    """Runs a tool through `processing.run`. Paths may be Path objects."""
    import processing

    parameters = {"INPUT": source, **parameters}
    parameters = {n: str(v) if isinstance(v, Path) else v for n, v in parameters.items()}
    log = log or Log()
    context = context or desktop_context()
    return Run(processing.run(f"taxonomy:{tool}", parameters, feedback=log, context=context), log)
