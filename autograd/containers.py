"""Numbers come singly, in lists and in arrays. This takes them out, and puts results back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from .op import as_float
from .value import Value

Shape = Any  # None for a number, ("array", dimensions), or (list or tuple, the items' shapes)


def as_number(x: Any) -> float:
    """The float in a Value, or any real number as a float."""
    return x.data if isinstance(x, Value) else as_float(x)


def flatten(x: Any) -> tuple[list[Any], Shape]:
    """The numbers in `x`, and a hashable note of how they were arranged."""
    if isinstance(x, (list, tuple)):
        parts = [flatten(item) for item in x]
        kind = list if isinstance(x, list) else tuple
        return [n for numbers, _ in parts for n in numbers], (kind, tuple(s for _, s in parts))
    if hasattr(x, "__array__") and getattr(x, "ndim", 0) > 0:
        import numpy as np

        return np.asarray(x).ravel().tolist(), ("array", x.shape)
    return [x], None


def unflatten(numbers: Sequence[Any], shape: Shape) -> Any:
    return _fill(iter(numbers), shape)


def _fill(numbers: Iterator[Any], shape: Shape) -> Any:
    if shape is None:
        return next(numbers)
    kind, parts = shape
    if kind != "array":
        return kind([_fill(numbers, part) for part in parts])
    import numpy as np

    items = [next(numbers) for _ in range(np.prod(parts))]
    holds_values = any(isinstance(item, Value) for item in items)
    return np.array(items, dtype=object if holds_values else float).reshape(parts)
