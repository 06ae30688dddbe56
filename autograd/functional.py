"""Derivatives of functions: `grad`, `value_and_grad` and `gradcheck`.

The chain rule run on Values gives a gradient that is itself a graph. That graph can be
differentiated again, or compiled.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from . import ops
from .containers import as_number, flatten, unflatten
from .value import (
    Scalar,
    Value,
    current_tracer,
    gradients,
    local_slopes,
    make_node,
    next_serial,
    recorded,
    topological_order,
)

inside_grad = ContextVar("inside_grad", default=False)
Terms = list[tuple[Scalar, Scalar]]  # (upstream gradient, local slope) for each use of a node


def gradient_terms(output: Value, wrt: Sequence[Value], *, plain: bool = False) -> list[Terms]:
    """For each of `wrt`, the products whose sum is d(output)/d(it): Values, or `plain` numbers."""
    order = topological_order(output, since=min((x._serial for x in wrt), default=0))
    terms: dict[Value | None, Terms] = {x: [] for x in wrt}
    between = []  # only the nodes that depend on `wrt` need a gradient
    for node in order:
        if node not in terms and not terms.keys().isdisjoint(recorded(node)[0]):
            terms[node] = []
            between.append(node)
    terms.setdefault(output, []).append((1.0, 1.0))
    for node in reversed(between):
        if not terms[node]:
            continue
        upstream = add_up(terms[node])
        sources, numbers = recorded(node)
        wanted = [source in terms for source in sources]
        operands = [] if plain else list(map(_as_recorded, sources, numbers))
        slopes = local_slopes(node, operands, _as_recorded(node, node._out), wanted)
        for source, slope, want in zip(sources, slopes, wanted, strict=True):
            if want and slope is not None:
                terms[source].append((upstream, slope))
    return [terms[x] for x in wrt]


def add_up(terms: Terms) -> Any:
    if len(terms) != 1:
        return ops.dot([upstream for upstream, _ in terms], [slope for _, slope in terms])
    upstream, slope = terms[0]
    if type(slope) is float and slope == 1.0:
        return upstream
    return slope if type(upstream) is float and upstream == 1.0 else upstream * slope


def _as_recorded(node: Value | None, number: float) -> Scalar:
    """The node, or a stand-in that holds its old number if `.data` has been changed since."""
    if node is None:
        return number
    changed = node._data is not number and node._data != number
    return make_node(ops.identity, (node,), (number,), number) if changed else node


def value_and_grad(f: Callable[..., Any]) -> Callable[..., tuple[Any, Any]]:
    """A function that gives f's result and its gradient by f's first argument.

    That argument is a number, a list or an array, and the gradient is of the same kind.

    >>> value_and_grad(lambda xy: xy[0] ** 2 * xy[1])([3, 2])
    (18.0, [12.0, 9.0])

    The results are floats, unless they depend on a Value from outside `f`. Then they are Values,
    so that no graph is cut.
    """
    if not callable(f):
        advice = "; for the gradient of a Value, call its backward()" * isinstance(f, Value)
        raise TypeError(f"a gradient needs a function, got {type(f).__name__}{advice}")

    def differentiated(x: Any, /, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        start = next_serial()
        numbers, shape = flatten(x)
        # +n is a fresh node, so that other uses of n, which f may have captured, do not count.
        variables = [+n if isinstance(n, Value) else Value(n) for n in numbers]
        token = inside_grad.set(True)
        try:
            output = _single(f(unflatten(variables, shape), *args, **kwargs))
        finally:
            inside_grad.reset(token)
        tracer = current_tracer()
        given_values = any(isinstance(n, Value) for n in numbers)
        if not (tracer or given_values or topological_order(output, start)[0]._serial < start):
            return output._data, unflatten(_plain_gradient(output, variables), shape)
        slopes = [_single(add_up(terms)) for terms in gradient_terms(output, variables)]
        if tracer:
            tracer.require_finite(slopes)
        return output, unflatten(slopes, shape)

    return differentiated


def _plain_gradient(output: Value, wrt: Sequence[Value]) -> list[float]:
    try:
        found = gradients(output)  # the quick way, but it goes to every leaf
    except ValueError:  # an infinite slope is no obstacle if it is not on the way to `wrt`
        return [add_up(terms) for terms in gradient_terms(output, wrt, plain=True)]
    return [found.get(x, 0.0) for x in wrt]


def _single(result: Any) -> Value:
    if isinstance(result, Value):
        return result
    try:
        return Value(result)
    except TypeError:
        kind = type(result).__name__
        raise TypeError(f"a gradient needs a function that gives one number, got {kind}") from None


def grad(f: Callable[..., Any]) -> Callable[..., Any]:
    """A function that gives f's gradient by its first argument, as `value_and_grad` does.

    >>> grad(grad(lambda x: x**3))(2)
    12.0
    """
    differentiated = value_and_grad(f)
    return lambda x, /, *args, **kwargs: differentiated(x, *args, **kwargs)[1]


def gradcheck(f: Callable[..., Any], *args: Any, tolerance: float = 1e-6) -> bool:
    """Compare f's gradient by every argument with central differences, or raise AssertionError.

    >>> gradcheck(lambda x, ws: (x * ws[0] + ws[1]).tanh(), 0.5, [-1.0, 2.0])
    True
    """
    given, shape = flatten(args)
    point = [as_number(x) for x in given]
    names = [
        f"argument {i}" + (f"[{j}]" if arranged else "")
        for i, (numbers, arranged) in enumerate(map(flatten, args))
        for j in range(len(numbers))
    ]

    def at(numbers: Sequence[Value]) -> Value:
        return _single(f(*unflatten(numbers, shape)))

    def difference(i: int, step: float) -> float:
        above, below = (
            at([Value(x + by if j == i else x) for j, x in enumerate(point)]).data
            for by in (step, -step)
        )
        return (above - below) / (2 * step)

    variables = [Value(x) for x in point]
    slopes = gradients(at(variables))
    # How far rounding can move f: each node's last digit, times its effect on the result.
    effects = (abs(slope) * math.ulp(node.data) for node, slope in slopes.items())
    rounding = sum(filter(math.isfinite, effects))

    for i, x in enumerate(point):
        analytic = slopes.get(variables[i], 0.0)
        estimates = []  # each with its own likely error
        # No one step suits every function: a long one meets curves and edges, a short one noise.
        for step in [size * h for size in (abs(x) or 1.0, 1.0) for h in (1e-5, 1e-4, 1e-7)]:
            with suppress(ValueError, ArithmeticError):
                numeric = difference(i, step)
                if numeric and math.isclose(analytic, numeric, rel_tol=tolerance):
                    break
                error = abs(numeric - difference(i, 2 * step)) + 2 * rounding / step
                estimates += [(error, numeric)] if math.isfinite(error) else []
        else:
            error, numeric = min(estimates, default=(0.0, math.nan))
            excused = min(error, max(tolerance, 0.01 * abs(numeric)))  # noise cannot excuse all
            if not abs(analytic - numeric) <= excused:
                raise AssertionError(
                    f"{names[i]} at {x!r}: the gradient is {analytic!r}, "
                    f"but central differences give {numeric!r} (give or take {error:.1g})"
                )
    return True
