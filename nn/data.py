"""Users' data, in lists, arrays or data frames, as a table with a row for each example."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd import Value
from autograd.op import as_float

Table = NDArray[np.float64]


def as_table(name: str, data: Any) -> NDArray[Any]:
    """A 2-D array of numbers. Whole numbers stay whole, so that they can serve as indices."""
    if isinstance(data, Iterator):
        data = list(data)
    if isinstance(data, (str, bytes, Mapping, set)) or not isinstance(data, Sized):
        raise TypeError(f"{name} must be a list, an array or a data frame, got {data!r:.60}")
    try:
        table = np.asarray(data)
    except ValueError:  # ragged, which the slow way will pin on a row
        table = _cell_by_cell(name, data)
    if table.dtype.kind not in "biuf":
        table = _cell_by_cell(name, data if isinstance(data, (list, tuple)) else table.tolist())
    if table.size == 0:
        raise ValueError(f"{name} is empty")
    if table.ndim not in (1, 2):
        raise ValueError(f"{name} must have a flat row for each example, got shape {table.shape}")
    if np.any(mask := getattr(data, "_mask", False)):  # a masked entry is a missing one
        table = np.where(mask, np.nan, table)
    return table.reshape(len(table), -1)


def check_finite(name: str, table: NDArray[Any]) -> None:
    if not (finite := np.isfinite(table)).all():
        row, column = np.argwhere(~finite)[0]
        number = "NaN" if np.isnan(table[row, column]) else table[row, column]
        raise ValueError(f"{name}, row {row}: column {column} is {number}, not a finite number")


def _cell_by_cell(name: str, data: Any) -> Table:
    rows: list[list[float]] = []
    for index, row in enumerate(data):
        cells = row if isinstance(row, Sized) and not isinstance(row, (str, bytes)) else [row]
        try:
            rows.append([x.data if isinstance(x, Value) else as_float(x) for x in cells])  # type: ignore[attr-defined]
        except TypeError as error:
            raise TypeError(f"{name}, row {index}: {error}") from None
        if len(rows[-1]) != len(rows[0]):
            raise ValueError(
                f"{name}, row {index}: expected {len(rows[0])} numbers, as in row 0, "
                f"got {len(rows[-1])}"
            )
    return np.array(rows)


def at_row(error: Exception, row: int) -> Exception:
    """The same error, saying which row it came from."""
    if len(error.args) == 1 and isinstance(error.args[0], str):
        error.args = (f"row {row}: {error.args[0]}",)
    return error
