"""Tables in PostGIS and SpatiaLite, as inputs and as outputs."""

from support import run

TOWNS = """
CREATE TABLE towns (id serial PRIMARY KEY, size float8, geom geometry(Point, 3857));
INSERT INTO towns (size, geom)
SELECT n, ST_Point(n % 3 * 1000 + n, n, 3857) FROM generate_series(1, 30) AS n;
"""


def test_postgis_as_input_and_output(postgis):
    postgis.sql(TOWNS)
    run("kmeans", postgis.uri("towns"), CLUSTERS=3, OUTPUT=postgis.uri("classes"))
    sizes = postgis.sql('SELECT count(*) FROM classes GROUP BY "CLASS_ID"')
    assert sizes == [["10"]] * 3
