"""A model's outputs for many rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd.containers import flatten

from .data import Table, as_number, as_table, at_row, check_finite
from .modules import Module, is_stock

_TRACES = 2  # tracing runs the model this often, so no more rows than that are quicker eagerly


def predict(model: Module, rows: Any, compiled: bool) -> Table:
    table = as_table("inputs", rows)
    outputs = _compiled(model, table) if compiled and len(table) > _TRACES else None
    if outputs is None:
        check_finite("inputs", table)
        outputs = np.array([_eagerly(model, table, row) for row in range(len(table))])
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def _compiled(model: Module, table: Table) -> Table | None:
    from autograd.compiler.batches import RowMap
    from autograd.compiler.reuse import reused
    from autograd.compiler.trace import Untraceable, trace

    from .compiled import warn_eager

    check_finite("inputs", table[:1])  # native code checks the other rows as it meets them
    try:
        traced = trace(
            model, table[0].tolist(), lambda: _eagerly(model, table, 0), pure=is_stock(model)
        )
    except Untraceable as reason:
        warn_eager("predict", reason, stacklevel=4)
        return None
    outputs = np.empty((len(table), len(traced.outputs)))
    with reused(traced.signature, lambda: RowMap(traced)) as native:
        failures = native.run(traced.captured, np.require(table, float, ["C", "A"]), outputs)
        for count, failed in enumerate(failures):
            if count == 0:
                check_finite("inputs", table)
            outputs[failed] = [_eagerly(model, table, row) for row in failed]
    return outputs


def _eagerly(model: Module, table: Table, row: int) -> list[float]:
    try:
        outputs = flatten(model(table[row].tolist()))[0]
        return list(map(as_number, outputs))
    except Exception as error:
        at_row(error, row)
        raise
