"""Zones through Processing: a real field, real counties, and the loaded layers' style."""

import numpy as np
import pytest
import shapely
from every_tool import square
from qgis.core import QgsProject
from samples import reference
from support import column, layer, opened, run

FIELDS = ["yield_bu", "moist", "elev"]
BY_LONGEST_BORDER = 0.467  # of the variance; benchmarks/bench_zones.py works it out


def shapes_of(output):
    features = opened(output).getFeatures()
    return shapely.from_wkb([bytes(feature.geometry().asWkb()) for feature in features])


def test_a_corn_field_becomes_a_few_zones_that_can_be_driven():
    corn = str(reference("jobs/corn.gpkg"))
    classes = run("kmeans", corn, FIELDS=FIELDS, CLUSTERS=4)["OUTPUT"]
    done = run("zones", classes, CLASS_FIELD="CLASS_ID", FIELDS=FIELDS, MIN_AREA=0.5)
    zones = shapes_of(done["ZONES"])
    assert shapely.is_valid(zones).all()
    assert min(column(done["ZONES"], "AREA_HA")) >= 0.5
    own = np.array(column(done["OUTPUT"], "ZONE_ID")) - 1
    assert shapely.intersects(zones[own], shapes_of(done["OUTPUT"])).all()
    assert done["EXPLAINED"] > BY_LONGEST_BORDER + 0.02
    in_metres = shapely.transform(zones, lambda lonlat: lonlat * (80_300, 111_100))
    reached = shapely.buffer(shapely.buffer(in_metres, -9), 9)  # by a machine 18 m wide
    assert (shapely.area(reached) > 0.97 * shapely.area(in_metres)).all()


def test_counties_dissolve_into_zones_with_the_same_outline():
    counties = str(reference("jobs/south1990.gpkg"))
    classes = run("kmeans", counties, FIELDS=["unemployment"], RESTARTS=1)["OUTPUT"]
    done = run("zones", classes, CLASS_FIELD="CLASS_ID", FIELDS=["unemployment"], MIN_AREA=2e6)
    zones = shapes_of(done["ZONES"])
    land = shapely.union_all(shapes_of(counties))
    assert shapely.is_valid(zones).all()
    assert min(column(done["ZONES"], "AREA_HA")) >= 2e6
    assert shapely.area(zones).sum() == pytest.approx(land.area, rel=1e-5)
    assert shapely.union_all(zones).symmetric_difference(land).area < 1e-5 * land.area


def test_both_layers_are_drawn_in_the_colours_of_the_classes(monkeypatch):
    import processing

    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)  # there is no main window
    places = [(x, y) for x in range(5, 100, 10) for y in range(5, 100, 10)]
    source = layer(places, "EPSG:3857", soil=["clay" if x < 30 else "sand" for x, _ in places])
    parameters = {"INPUT": source, "CLASS_FIELD": "soil", "OUTPUT": "memory:", "ZONES": "memory:"}
    boundary = layer([square(0, 0, 100)], "EPSG:3857")
    done = processing.runAndLoadResults("taxonomy:zones", parameters | {"BOUNDARY": boundary})
    project = QgsProject.instance()
    try:
        zones, output = (project.mapLayer(done[name]) for name in ("ZONES", "OUTPUT"))
        colours = [
            {
                entry.value(): entry.symbol().color().name()
                for entry in drawn.renderer().categories()
            }
            for drawn in (zones, output)
        ]
        assert zones.renderer().classAttribute() == done["CLASS_FIELD"] == "ZONE_CLASS"
        assert set(colours[0]) == {"clay", "sand"}
        assert colours[0].items() <= colours[1].items()
        assert column(zones, "soil") == ["clay", "sand"]
        assert shapely.area(shapes_of(zones)).tolist() == pytest.approx([3000, 7000])
    finally:
        project.clear()
