"""Nothing but a sound model file passes for one."""

import copy
import json

import pytest
from model_files_cases import saved

from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.methods import all_tools
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.run.apply import load_model

FILES = [("kmeans", 1), ("forel", 1), ("krab", 1), ("kmeans", 2), ("forel", 2), ("hierarchical", 2)]


def test_a_missing_or_binary_file(tmp_path):
    with pytest.raises(TaxonomyError, match="cannot be read"):
        load_model(tmp_path / "gone.json", all_tools(), Progress())
    (tmp_path / "picture.json").write_bytes(bytes(range(255, 0, -1)))
    with pytest.raises(TaxonomyError, match="not a GeoTaxonomy model"):
        load_model(tmp_path / "picture.json", all_tools(), Progress())


def paths(node, path=()):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(min(len(node), 1)):
            yield (*path, key), node[key]
            yield from paths(node[key], (*path, key))


def changed(document, path, value):
    document = node = copy.deepcopy(document)
    for key in path[:-1]:
        node = node[key]
    if value is ...:
        del node[path[-1]]
    else:
        node[path[-1]] = value
    return document


@pytest.mark.parametrize(("name", "version"), FILES)
def test_every_value_is_checked_even_without_a_checksum(name, version, tmp_path):
    file, document = tmp_path / "model.json", json.loads(saved(name, version).read_text())
    del document["checksum"]
    file.write_text(json.dumps(document))
    assert load_model(file, all_tools(), Progress())[0].tool == name
    passed = []
    for path, value in paths(document):
        if path[-1] == "power" or value is None:
            spoilers = [...]
        else:
            spoilers = [..., float("nan"), float("inf"), 10**400, {}, [[], 1]]
            spoilers.append(1 if isinstance(value, str | bool) else "1")
            spoilers += [] if isinstance(value, bool) else [True]
        for spoiler in spoilers:
            file.write_text(json.dumps(changed(document, path, spoiler)))
            try:
                load_model(file, all_tools(), Progress())
            except TaxonomyError:
                continue
            passed.append((path, spoiler))
    assert passed == []


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("kmeans", ("rules", 0, "classes", 0), 4),
        ("kmeans", ("rules", 0, "classes", 0), -1),
        ("kmeans", ("rules", 0, "classes", 0), 0.5),
        ("kmeans", ("rules", 0, "centres", 0, 0), 1e300),
        ("kmeans", ("rules", 0, "kind"), "magic"),
        ("kmeans", ("space", "fields", 0, "scale"), 0),
        ("kmeans", ("space", "fields", 1, "fill"), 2),
        ("kmeans", ("classes", "colours", 0), "red"),
        ("kmeans", ("groups", "values", 0), "south"),
        ("forel", ("rules", 0, "radius"), -1),
        ("forel", ("space", "location", "crs"), None),
        ("krab", ("rules", 0, "member_classes", 0), 2),
        ("krab", ("rules", 0, "members", "base64"), "AAAA"),
        ("krab", ("rules", 0, "members", "shape", 0), -1),
    ],
)
def test_values_out_of_range_are_named(name, path, value, tmp_path):
    document = changed(json.loads(saved(name).read_text()), path, value)
    del document["checksum"]
    (tmp_path / "model.json").write_text(json.dumps(document))
    key = [step for step in path if step not in ("base64", "shape") and isinstance(step, str)][-1]
    with pytest.raises(TaxonomyError, match=f"damaged.*{key}"):
        load_model(tmp_path / "model.json", all_tools(), Progress())
