"""GDAL's datasets: their names, and opening them so that failures raise and files are closed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from osgeo import gdal, ogr

POSTGRES_PREFIXES = ("pg:", "postgresql://")  # how GDAL's names for PostgreSQL start
OTHER_SERVER_PREFIXES = ("mysql:", "mssql:", "odbc:", "oci:", "hana:")


def file_behind(name: str) -> str:
    """A name without GDAL's marks for archives: /vsizip/{a.zip}/b.shp gives a.zip/b.shp."""
    match = re.fullmatch(r"(?:/?/vsi(?:zip|gzip|tar|7z|rar)/\{?)+(.*)", name)
    return match[1].replace("}", "") if match else name


@contextmanager
def dataset_at(
    path: str | Path,
    mode: Literal["read", "update", "create"],
    driver: str = "GPKG",
    options: Sequence[str] = (),
) -> Iterator[Any]:
    """`driver` and `options` are for creating. Closing rolls back what has not been committed."""
    with gdal.ExceptionMgr(useExceptions=True), ogr.ExceptionMgr(useExceptions=True):
        if mode == "create":
            dataset = gdal.GetDriverByName(driver).Create(
                str(path), 0, 0, 0, gdal.GDT_Unknown, list(options)
            )
        else:
            dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE * (mode == "update"))
        try:
            yield dataset
        finally:
            # If Close raises, GDAL 3.10 closes the file once more later, and crashes.
            with gdal.ExceptionMgr(useExceptions=False):
                failed = dataset.Close()
        if failed:
            raise RuntimeError(gdal.GetLastErrorMsg())
