import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

import checkout

checkout.load_package()


@pytest.fixture(scope="session", autouse=True)
def _plugin(qgis_app):
    checkout.start_qgis()
