import checkout
import pytest

checkout.load_package()


@pytest.fixture
def short_search(monkeypatch):
    """Two starts a run of `balanced`. The guarantees must hold however short the search."""
    from geotaxonomy.core.methods.balanced import balanced

    monkeypatch.setattr(balanced, "BUDGET", 0)
    monkeypatch.setattr(balanced, "BUDGET_AN_OBJECT", 0)
