"""Arrays as JSON, and readers that trust nothing in a model file."""

from __future__ import annotations

import base64
import math
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arraytypes import Array, Bools, Floats, Ints
from ...errors import TaxonomyError
from ...text import tr

LONGEST_LIST = 2000  # values; longer arrays are packed, as parsing their digits would be slow

Shape = Sequence[int | None]  # None stands for any length


def encoded(value: Any) -> Any:
    """`value` with its numpy arrays and scalars, at any depth, as plain JSON values."""
    if isinstance(value, dict):
        return {key: encoded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encoded(item) for item in value]
    if not isinstance(value, np.ndarray | np.generic):
        return value
    if value.dtype.kind not in "fiu" or 0 < value.size <= LONGEST_LIST:
        return value.tolist()
    dtype = "<f8" if value.dtype.kind == "f" else "<i8"
    packed = base64.b64encode(value.astype(dtype, copy=False).tobytes()).decode()
    return {"dtype": dtype, "shape": list(value.shape), "base64": packed}


@dataclass(frozen=True)
class Section:
    """One JSON object of a model. Each reader gives a checked value or a TaxonomyError."""

    content: dict[str, Any]
    path: str = ""

    def fault(self, key: str) -> TaxonomyError:
        """The error to raise when `key` fails a check."""
        message = tr(
            "The saved model is damaged: “{key}” is missing or not valid. Restore the file from a "
            "copy, or save the model again."
        )
        return TaxonomyError(message.format(key=self.path + key))

    def require(self, key: str, holds: object) -> None:
        if not holds:
            raise self.fault(key)

    def is_null(self, key: str) -> bool:
        """Whether the key holds null. It must be there all the same."""
        self.require(key, key in self.content)
        return self.content[key] is None

    def section(self, key: str) -> Section:
        return Section(self._typed(key, dict), f"{self.path}{key}.")

    def sections(self, key: str, count: int | None = None) -> list[Section]:
        items = self._items(key, dict, count)
        return [Section(item, f"{self.path}{key}[{at}].") for at, item in enumerate(items)]

    def flag(self, key: str) -> bool:
        return bool(self._typed(key, bool))

    def flags(self, key: str, count: int | None = None) -> Bools:
        return np.array(self._items(key, bool, count), dtype=bool)

    def text(self, key: str, among: Collection[str] | None = None) -> str:
        text = str(self._typed(key, str))
        self.require(key, among is None or text in among)
        return text

    def texts(self, key: str, count: int | None = None) -> list[str]:
        return self._items(key, str, count)

    def number(self, key: str, minimum: float = -math.inf, above: float = -math.inf) -> float:
        """A finite number."""
        number = self._typed(key, float, int)
        self.require(key, abs(number) <= sys.float_info.max)
        self.require(key, number >= minimum and number > above)
        return float(number)

    def integer(self, key: str, minimum: int = 0, below: int = 2**63) -> int:
        number = int(self._typed(key, int))
        self.require(key, minimum <= number < below)
        return number

    def floats(self, key: str, shape: Shape, minimum: float = -math.inf) -> Floats:
        """An array of finite numbers."""
        array = self._array(key, "<f8", shape)
        self.require(key, np.isfinite(array).all() and (array >= minimum).all())
        return array

    def integers(self, key: str, shape: Shape, minimum: int = 0, below: int = 2**63) -> Ints:
        """An array of whole numbers. Give `below` for those that index something."""
        array = self._array(key, "<i8", shape)
        self.require(key, not array.size or minimum <= int(array.min()) <= int(array.max()) < below)
        return array

    def _typed(self, key: str, *types: type) -> Any:
        # Not isinstance, to which true is an integer.
        self.require(key, type(self.content.get(key)) in types)
        return self.content[key]

    def _items(self, key: str, kind: type, count: int | None) -> list[Any]:
        items: list[Any] = self._typed(key, list)
        self.require(key, count in (None, len(items)) and set(map(type, items)) <= {kind})
        return items

    def _array(self, key: str, dtype: str, shape: Shape) -> Array:
        value = self._typed(key, list, dict)
        try:
            array = _listed(value, dtype) if isinstance(value, list) else _unpacked(value, dtype)
        except (KeyError, OverflowError, RuntimeError, TypeError, ValueError):
            raise self.fault(key) from None
        self.require(key, array.ndim == len(shape))
        self.require(key, all(n in (None, m) for n, m in zip(shape, array.shape, strict=True)))
        return array


def _listed(items: list[Any], dtype: str) -> Array:
    cells = np.array(items, dtype=object)  # numpy alone would take "1" and true for numbers
    if not set(map(type, cells.flat)) <= ({int, float} if dtype == "<f8" else {int}):
        raise TypeError
    return cells.astype(dtype)


def _unpacked(packed: dict[str, Any], dtype: str) -> Array:
    if packed["dtype"] != dtype or min(packed["shape"]) < 0:
        raise ValueError
    flat = np.frombuffer(base64.b64decode(packed["base64"], validate=True), dtype)
    return flat.reshape(packed["shape"]).copy()
