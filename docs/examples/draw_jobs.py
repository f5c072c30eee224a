"""Draws docs/images/jobs.png: the six worked jobs, as QGIS shows what their scripts load."""

import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QImage

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

import checkout

EXAMPLES = Path(__file__).resolve().parent
PICTURE = checkout.ROOT / "docs" / "images" / "jobs.png"
POLAND = "EPSG:2180"  # the towns are in degrees
PANEL = QSize(520, 440)  # pixels
MARGIN = 1.06
# The title, the script, the run in it that is shown, and that run's outputs from the top down.
JOBS = [
    ("Sites: the fewest depots", "depots", "depots", ["CENTROIDS", "OUTPUT", "LINES"]),
    ("Territories of equal workload", "territories", "territories", ["OUTPUT", "OUTLINES"]),
    ("Hot spots among noise", "hot_spots", "spots", ["OUTPUT", "OUTLINES"]),
    ("A typology of districts", "typology", "types", ["OUTPUT"]),
    ("Zones from a yield map", "farm_zones", "zones", ["ZONES"]),
    ("Recognition of habitats", "recognition", "habitats", ["OUTPUT"]),
]
WITH_LEGEND = ["typology", "farm_zones", "recognition"]


def load_sample(folder):
    path = Path(folder) / "sample.gpkg"
    names = runpy.run_path(str(EXAMPLES / "sample_data.py"))["write"](path)
    layers = [QgsVectorLayer(f"{path}|layername={name}", name) for name in names]
    QgsProject.instance().addMapLayers(layers)


def loaded(result):
    """A result names its layer by id, or by the file that it is in."""
    layers = QgsProject.instance().mapLayers().values()
    return next(layer for layer in layers if result in (layer.id(), layer.source()))


def rendered(layers):
    """The map as rows x columns x (red, green, blue, alpha)."""
    settings = QgsMapSettings()
    settings.setLayers(layers)
    crs = layers[0].crs()
    settings.setDestinationCrs(QgsCoordinateReferenceSystem(POLAND) if crs.isGeographic() else crs)
    settings.setOutputSize(PANEL)
    settings.setOutputDpi(96)
    settings.setExtent(settings.fullExtent().scaled(MARGIN))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
    return pixels.reshape(image.height(), image.width(), 4)


def add_legend(axes, layer):
    entries = [
        Patch(color=category.symbol().color().name(), label=category.label())
        for category in layer.renderer().categories()
        if category.value()
    ]
    axes.legend(handles=entries, loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False)


def draw(path=PICTURE):
    """The sample layers must be in the project."""
    figure = Figure(figsize=(13, 8.8), layout="constrained")
    for axes, (title, script, run, outputs) in zip(figure.subplots(2, 3).flat, JOBS, strict=True):
        results = runpy.run_path(str(EXAMPLES / f"{script}.py"))[run]
        layers = [loaded(results[name]) for name in outputs]
        axes.imshow(rendered(layers))
        if script in WITH_LEGEND:
            add_legend(axes, layers[0])
        axes.set_title(title, fontsize=16)
        axes.set_axis_off()
    figure.savefig(path, dpi=100, bbox_inches="tight", metadata={"Software": None})


if __name__ == "__main__":
    checkout.start_qgis()
    with tempfile.TemporaryDirectory() as scratch:
        load_sample(scratch)
        draw()
        QgsProject.instance().clear()
