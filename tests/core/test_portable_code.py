"""Reads the source for the usual ways to get other classes on another machine."""

import ast

import pytest
from checkout import ROOT

SOURCES = [ROOT / "frames.py", *sorted((ROOT / "core").rglob("*.py"))]
# A comment with these words, on a line of the call, says why the order of ties cannot matter.
TIES_EXCUSED = "ties in any order"
SIZE_NAMES = {"size", "count", "width"}


def called(node):
    """The last name of the function, if the node is a call."""
    return getattr(node.func, "attr", None) if isinstance(node, ast.Call) else None


def keywords(call):
    return {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}


def tie_faults(source):
    """The lines on which the processor or the C++ library decides the order of ties."""
    lines = source.splitlines()
    for node in ast.walk(ast.parse(source)):
        name = called(node)
        if name == "argsort":
            settled = keywords(node).get("kind") == "'stable'"
        elif name in ("KDTree", "cKDTree"):
            settled = keywords(node).get("balanced_tree") == "False"
        else:
            settled = name != "argpartition"
        if not settled and TIES_EXCUSED not in "".join(lines[node.lineno - 1 : node.end_lineno]):
            yield node.lineno


def is_narrow(node, narrow_names):
    """Whether the expression shows that its integers have 32 bits on Windows."""
    if isinstance(node, ast.Name):
        return node.id in narrow_names
    if isinstance(node, ast.Subscript):
        return is_narrow(node.value, narrow_names)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return is_narrow(node.left, narrow_names) or is_narrow(node.right, narrow_names)
    if called(node) == "astype":
        return ast.unparse(node.args[0]) in ("int", "np.int32")
    if called(node) in ("arange", "cumsum"):
        return keywords(node).get("dtype") in (None, "int", "np.int32")
    return False


def is_size(node):
    if isinstance(node, ast.Call):
        return ast.unparse(node.func) == "len"
    return getattr(node, "id", getattr(node, "attr", None)) in SIZE_NAMES


def overflow_faults(source):
    """The lines that multiply 32-bit integers by a size, or by others of their kind."""
    for function in ast.walk(ast.parse(source)):
        if not isinstance(function, ast.FunctionDef):
            continue
        names = set()
        for node in ast.walk(function):
            if isinstance(node, ast.Assign) and is_narrow(node.value, names):
                names.update(map(ast.unparse, node.targets))
        for node in ast.walk(function):
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
                for one, other in ((node.left, node.right), (node.right, node.left)):
                    if is_narrow(one, names) and (is_size(other) or is_narrow(other, names)):
                        yield node.lineno


def places(faults):
    return [
        f"{path.relative_to(ROOT)}:{line}"
        for path in SOURCES
        for line in faults(path.read_text(encoding="utf-8"))
    ]


def test_the_machine_orders_no_ties():
    advice = f'Use kind="stable" or balanced_tree=False, or comment "{TIES_EXCUSED}: WHY".'
    assert places(tie_faults) == [], advice


def test_no_product_is_left_to_32_bits():
    assert places(overflow_faults) == [], "Give the array dtype=np.int64."


@pytest.mark.parametrize(
    ("faults", "code", "found"),
    [
        (tie_faults, "np.argsort(x)", True),
        (tie_faults, "np.argpartition(x, 3)", True),
        (tie_faults, "scipy.spatial.KDTree(x)", True),
        (tie_faults, "x.argsort(kind='stable')", False),
        (overflow_faults, "np.arange(slots) * len(x)", True),
        (overflow_faults, "runs = np.cumsum(x) - 1; runs[at] * size", True),
        (overflow_faults, "np.arange(slots, dtype=np.int64) * len(x)", False),
    ],
)
def test_the_checks_see_what_they_should(faults, code, found):
    assert any(faults(f"def f():\n    {code}")) == found
