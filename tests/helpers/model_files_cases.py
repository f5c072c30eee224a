"""What the tests of model files share, with and without QGIS."""

from samples import INPUTS

# These files stand for models that users have kept. Never write them again.
KEPT = INPUTS / "models"


def saved(name, version=1):
    return KEPT / f"{name}-v{version}.json"
