"""A model's outputs for many rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd import Value
from autograd.containers import flatten
from autograd.op import as_float

from .data import Table, as_table, at_row, check_finite
from .modules import Module


def predict(model: Module, rows: Any, compiled: bool) -> Table:
    table = as_table("inputs", rows)
    check_finite("inputs", table)
    outputs = np.array([_eagerly(model, table, row) for row in range(len(table))])
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def _eagerly(model: Module, table: Table, row: int) -> list[float]:
    try:
        outputs = flatten(model(table[row].tolist()))[0]
        return [y.data if isinstance(y, Value) else as_float(y) for y in outputs]
    except Exception as error:
        at_row(error, row)
        raise
