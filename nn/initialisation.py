"""Where weights start."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .activations import Activation
from .arguments import finite, whole

Init = tuple[float, float] | Callable[[int, int], float] | None


def initialiser(
    init: Init, activation: Activation, fan_in: int, fan_out: int
) -> Callable[[], float]:
    if callable(init):
        return lambda: finite("the weight from init", init(fan_in, fan_out))
    if init is None:
        rectified = activation in ("relu", "leaky_relu")
        limit = math.sqrt(6 / (fan_in if rectified else fan_in + fan_out))
        low, high = -limit, limit
    elif isinstance(init, (tuple, list)) and len(init) == 2:
        low, high = (finite("each end of init", end) for end in init)
    else:
        raise TypeError(
            f"init expects (low, high) or a function of (fan_in, fan_out), got {init!r}"
        )
    return lambda: random.uniform(low, high)


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Seed `random` itself for a while, so that the seed also governs a user's `init`."""
    if seed is None:
        yield
        return
    state = random.getstate()
    random.seed(whole("seed", seed, least=0))
    try:
        yield
    finally:
        random.setstate(state)
