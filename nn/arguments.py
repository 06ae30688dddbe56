"""Checks on what a user passes, with errors that name the argument."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from typing import Any

from autograd.op import as_float

NOT_ROWS = (str, bytes, Mapping, set, frozenset)  # they have a length, but no numbers in order


def whole(name: str, given: Any, *, least: int) -> int:
    try:
        number = operator.index(given)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, got {given!r}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, got {number}")
    return number


def finite(name: str, given: Any, *, least: float = -math.inf, below: float = math.inf) -> float:
    try:
        number = as_float(given)
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, got {number}")
    if not least <= number < below:
        bound = f"at least {least}" if number < least else f"below {below}"
        raise ValueError(f"{name} must be {bound}, got {number}")
    return number


def positive(name: str, given: Any) -> float:
    number = finite(name, given)
    if number <= 0:
        raise ValueError(f"{name} must be positive, got {number}")
    return number
