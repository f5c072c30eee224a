"""Outputs that QGIS writes directly: GDAL's /vsi paths, and servers other than PostgreSQL."""

import zipfile

import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from samples import NINE_POINTS
from support import layer, opened, run, save

from geotaxonomy.algorithms.reading.origins import Origin
from geotaxonomy.algorithms.writing.destinations import Destination
from geotaxonomy.algorithms.writing.replacing import require_replaceable
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.methods import all_tools


@pytest.fixture
def nine():
    return layer(NINE_POINTS, "EPSG:32633", name=list("abcdefghi"))


@pytest.fixture
def in_memory(tmp_path):
    folder = f"/vsimem/{tmp_path.name}"
    yield folder
    gdal.RmdirRecursive(folder)


@pytest.mark.parametrize(
    ("source", "output"),
    [("a.gpkg", name) for name in ("a.gpkg", "a", "/a.gpkg", "a.gpkg|layername=a")]
    + [("a.shp", name) for name in ("a.dbf", "a.SHP")],
)
def test_a_file_in_memory_that_is_the_input_is_refused(nine, in_memory, source, output):
    source = save(nine, f"{in_memory}/{source}")
    with pytest.raises(QgsProcessingException, match="would replace an input"):
        run("kmeans", source, CENTROIDS=f"{in_memory}/{output}")
    for _ in range(2):
        assert len(run("kmeans", source, OUTPUT=f"{in_memory}/b.gpkg").classes) == 9


def test_a_file_in_memory_loses_neither_a_table_nor_an_output(nine, in_memory):
    kept = save(nine, f"{in_memory}/a.gpkg", "kept")
    with pytest.raises(QgsProcessingException, match="has other tables"):
        run("kmeans", nine, OUTPUT=f"{in_memory}/a.gpkg")
    with pytest.raises(QgsProcessingException, match="both be written"):
        run("kmeans", nine, OUTPUT=f"{in_memory}/b.gpkg", CENTROIDS=f"{in_memory}/b")
    assert opened(kept).featureCount() == 9


SPELLINGS = ["/vsizip/{}/a.geojson", "/vsizip/{{{}}}/a.geojson"]


@pytest.mark.parametrize("source", SPELLINGS)
@pytest.mark.parametrize("output", SPELLINGS)
def test_an_archive_that_holds_the_input_is_refused(nine, tmp_path, source, output):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(save(nine, tmp_path / "a.geojson"), "a.geojson")
    with pytest.raises(QgsProcessingException, match="would replace an input"):
        run("kmeans", opened(source.format(path)), CENTROIDS=output.format(path))


QUERY = "(SELECT * FROM dbo.Towns)"


# No such server is at hand, so the rule is given the addresses alone.
@pytest.mark.parametrize(
    "origin",
    [
        Origin("""dbname='gis' table="dbo"."TOWNS" (geom)""", "TOWNS", "", "mssql"),
        Origin(f"""dbname='gis' table="{QUERY}" (geom)""", QUERY, "", "mssql"),
        Origin("""dbname='gis' table="other" (geom)""", "other", f"id IN {QUERY}", "mssql"),
        Origin("MSSQL:database=gis;tables=dbo.towns", None, "", "ogr"),
        Origin("ODBC:gis", "towns", "", "ogr"),
    ],
)
def test_an_inputs_table_on_another_server_is_refused(origin):
    def destination(table):
        address = f"""dbname='gis' table="dbo"."{table}" (geom)"""
        output = all_tools()["kmeans"].outputs[0]
        return Destination(output, f"mssql://{address}", provider="mssql", address=address)

    with pytest.raises(TaxonomyError, match="would replace an input"):
        require_replaceable(destination("towns"), [origin])
    require_replaceable(destination("classes"), [origin])
