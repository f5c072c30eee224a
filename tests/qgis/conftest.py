import atexit
import importlib
import os
import sys
import uuid
from dataclasses import replace

import checkout
import pytest
from osgeo import gdal
from postgis_server import running_server
from qgis.core import QgsProject


@pytest.fixture(scope="session", autouse=True)
def _plugin(qgis_app):
    checkout.start_qgis()
    # Once imported, pyogrio would raise GDAL's notes as warnings in the middle of QGIS's calls,
    # which never happens to users. So import it now, and put GDAL's own handler on top of its.
    importlib.import_module("pyogrio")
    gdal.PushErrorHandler("CPLDefaultErrorHandler")


@pytest.fixture(scope="session")
def _postgis_server():
    with running_server() as server:
        yield server


@pytest.fixture
def postgis(_postgis_server):
    """An empty database with PostGIS, for this test alone."""
    name = f"test_{uuid.uuid4().hex}"
    _postgis_server.sql(f"CREATE DATABASE {name}")
    return replace(_postgis_server, name=name)


@pytest.fixture(params=[10**9, 0], ids=["ordinary", "bulk"])
def _each_path(request, monkeypatch):
    """Runs a test with layers read through QGIS, and again with even small ones read in bulk."""
    monkeypatch.setattr("geotaxonomy.algorithms.reading.bulk.FEWEST_FEATURES", request.param)


@pytest.fixture
def _empty_project():
    yield
    QgsProject.instance().clear()


def pytest_sessionfinish(session, exitstatus):
    # QGIS never frees the exception of a failed run, nor the layers that its traceback holds, and
    # crashes on them as Python shuts down. So the process ends before that, with pytest's status.
    def leave():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(session.exitstatus))

    atexit.register(leave)
