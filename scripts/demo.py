"""Places depots within 150 km of every US town, through `qgis_process`, and maps them."""

import sys
import tempfile
from pathlib import Path

import checkout
from installed import Profile
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsRectangle,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize
from towns import us_towns

RADIUS = 150_000
LOWER_48 = QgsRectangle(-2_450_000, 200_000, 2_350_000, 3_250_000)  # in EPSG:5070


def main(folder):
    checkout.start_qgis()
    folder.mkdir(parents=True, exist_ok=True)
    package, picture = folder / "towns.gpkg", folder / "towns.png"
    package.unlink(missing_ok=True)
    towns, options = us_towns(), QgsVectorFileWriter.SaveVectorOptions()
    QgsVectorFileWriter.writeAsVectorFormatV3(
        towns, str(package), towns.transformContext(), options
    )
    outputs = {n: f"{package}|layername={n.lower()}" for n in ("CENTROIDS", "OUTPUT", "LINES")}
    with tempfile.TemporaryDirectory() as profile:
        results = Profile(profile).run(
            "taxonomy:sites",
            INPUT=package,
            RADIUS=RADIUS,
            WEIGHT_FIELD="population",
            REPORT=folder / "towns.html",
            **outputs,
        )
    draw({name: results[name] for name in outputs}, picture)
    print(f"{towns.featureCount()} towns (GeoNames, CC BY 4.0) are within {RADIUS // 1000} km")
    print(f"of {results['NUM_CLUSTERS']} depots. See {package}, {picture} and {results['REPORT']}.")


def draw(outputs, picture):
    # Each opens in the style that the run saved with it.
    layers = [QgsVectorLayer(address, name) for name, address in outputs.items()]
    settings = QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:5070"))
    settings.setOutputSize(QSize(1200, 760))
    settings.setOutputDpi(96)
    settings.setExtent(LOWER_48)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(picture))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
