import checkout
import pytest

checkout.load_package()


@pytest.fixture
def short_search(monkeypatch):
    """Two starts a run of `balanced`. The guarantees must hold however short the search."""
    monkeypatch.setattr("geotaxonomy.core.methods.balanced.search.BUDGET", {0: 0})
