"""Time and peak memory at one size and at ten times that size."""

import gc
import tracemalloc
from time import perf_counter

import numpy as np

import autograd
import nn
from autograd.compiler import reuse

from .timing import duration

HEADER = "| Work | Size | Time | Peak memory | At 10x: time | At 10x: memory |"


def _chain(x, nodes):
    y = x
    for _ in range(nodes // 2):
        y = (y * x).sin()
    return y


def backward(nodes):
    return lambda: _chain(autograd.Value(1.1), nodes).backward()


def compiled(nodes):
    return lambda: autograd.jit(autograd.grad(lambda x: _chain(x, nodes)))(1.1)


def training(hidden=16, examples=32, epochs=1):
    model, x = nn.MLP(98, [hidden, 1], seed=0), np.random.default_rng(0).random((examples, 98))
    return lambda: nn.fit(model, x, x[:, 0], epochs=epochs, batch_size=32, progress=False)


def _cost(call):
    """Time, and then memory in a run of its own, because watching memory is slow."""
    seconds = []
    for watched in False, False, True:
        reuse._idle.clear()
        gc.collect()
        if watched:
            tracemalloc.start()
        start = perf_counter()
        call()
        seconds.append(perf_counter() - start)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds[:2]), peak


def rows():
    for work, unit, size, make in [
        ("eager, forward and backward", "nodes", 100_000, backward),
        ("`jit(grad(f))`, first call", "nodes", 10_000, compiled),
        ("`fit`, first call", "parameters", 20_000, lambda n: training(hidden=n // 100)),
        ("`fit`", "rows", 50_000, lambda n: training(examples=n)),
        ("`fit`", "epochs", 50_000, lambda n: training(epochs=n)),
    ]:
        (seconds, peak), (more_seconds, more_peak) = _cost(make(size)), _cost(make(10 * size))
        growth = f"{more_seconds / seconds:.1f}x", f"{more_peak / peak:.1f}x"
        yield work, f"{size:,} {unit}", duration(seconds), f"{peak / 1e6:.1f} MB", *growth
