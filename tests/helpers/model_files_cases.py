"""What the tests of model files share, with and without QGIS."""

from samples import INPUTS

# These files stand for models that users have kept. Never write them again.
VERSION_1 = INPUTS / "models"


def saved(name):
    return VERSION_1 / f"{name}-v1.json"
