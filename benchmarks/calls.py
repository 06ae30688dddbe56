"""Small calls as a notebook makes them, over and over, once everything is warm."""

import numpy as np

import autograd
import nn

from .functions import rosenbrock
from .networks import DIGITS, MOONS, SMALL
from .timing import duration, in_turns

HEADER = "| Call | Time |"


def rows():
    calls = {}
    for network in SMALL, MOONS, DIGITS:
        model, generator = network.model(), np.random.default_rng(0)
        x, y = (generator.normal(size=(32, network.widths[end])) for end in (0, -1))
        calls[f"`fit`, {network}, one step of 32 rows"] = lambda m=model, x=x, y=y: nn.fit(
            m, x, y, epochs=1
        )
        calls[f"`predict`, {network}, 32 rows"] = lambda m=model, x=x: m.predict(x)
    slope = autograd.grad(lambda x: rosenbrock(autograd, x))
    for n in 2, 300:
        calls[f"`grad`, Rosenbrock, {n} variables"] = lambda x=[0.5] * n: slope(x)
    small = SMALL.model()
    loss, weight = nn.mse(small([1, 2]), 0).named("L"), small.parameters()[0]
    calls |= {
        "`solve`, 2-4-1": lambda: str(nn.solve(small, [1, 2], 0, loss=nn.mse, lr=0.1)),
        "`explain`, 2-4-1": lambda: str(autograd.explain(loss, weight)),
        "`check`, 2-4-1": lambda: str(autograd.check(loss, {"dL/dW1_11": "0.123"})),
        "`draw` to SVG, 2-4-1": lambda: autograd.draw(loss).svg,
        "`steps` to HTML, 2-4-1": lambda: autograd.steps(loss).html,
        "`draw_network` to SVG, 2-4-1": lambda: nn.draw_network(small).svg,
    }
    for name, seconds in in_turns(calls, rounds=3).items():
        yield name, duration(seconds)
