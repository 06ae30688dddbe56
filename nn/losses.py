"""Losses. Each is a function of one example, `loss(prediction, target)`; `fit` takes the mean."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

from autograd import Op, Value, exp, log, logsumexp, maximum, mean, ops, relu, softplus, where
from autograd.containers import flatten
from autograd.op import as_float
from autograd.value import current_tracer

Loss = Callable[[Any, Any], Any]


def mse(prediction: Any, target: Any) -> Any:
    """The mean over the outputs of the squared error.

    >>> mse([1, 2], [0, 0])
    2.5
    """
    return _combine(mean, [(p - t) ** 2 for p, t in _pairs("mse", prediction, target)])


def squared_error(prediction: Any, target: Any) -> Any:
    """Half the sum of the squared errors, so that the slope is plain `prediction - target`.

    >>> squared_error([1, 2, 3], [0, 0, 0])
    7.0
    """
    squares = [(p - t) ** 2 for p, t in _pairs("squared_error", prediction, target)]
    return 0.5 * _combine(ops.sum, squares)


def hinge(prediction: Any, target: Any) -> Any:
    """How far a score falls short of a margin of 1, for a target of -1 or 1.

    >>> hinge(0.25, 1), hinge(-3, -1)
    (0.75, 0.0)
    """
    pairs = _pairs("hinge", prediction, target)
    for _, t in pairs:
        _require(abs(t) == 1, "hinge expects a target of -1 or 1", t)
    return _combine(mean, [relu(1 - t * p) for p, t in pairs])


def cross_entropy(prediction: Any, target: Any) -> Any:
    """-log(softmax(logits)[target]), for raw scores and a class index (or class probabilities).

    >>> round(cross_entropy([0, 0], 1), 4)
    0.6931
    """
    logits = _numbers(prediction)
    if len(logits) < 2:
        raise ValueError(
            "cross_entropy expects a logit for each class, got one; "
            "for a single logit use binary_cross_entropy_with_logits"
        )
    # Any shift of the logits gives the same loss. These keep a small one from being rounded away.
    if len(targets := _numbers(target)) != 1:
        top = reduce(maximum, map(ops.constant, logits))
        pairs = _probabilities("cross_entropy", [z - top for z in logits], targets)
        whole = logsumexp(z for z, _ in pairs)
        return ops.sum(_times(t, whole - z) for z, t in pairs)
    chosen = _pick("cross_entropy", logits, targets[0])
    if current_tracer():  # `chosen` is then a node of its own, and `is` cannot find it
        return logsumexp([where(targets[0] == k, 0.0, z - chosen) for k, z in enumerate(logits)])
    return logsumexp([0.0 if z is chosen else z - chosen for z in logits])


def binary_cross_entropy_with_logits(prediction: Any, target: Any) -> Any:
    """`log_loss` of sigmoid(logit), for a raw score and a target from 0 to 1.

    >>> binary_cross_entropy_with_logits(-1000, 1)
    1000.0
    """
    pairs = _probabilities("binary_cross_entropy_with_logits", prediction, target)
    return _combine(mean, [t * softplus(-z) + (1 - t) * softplus(z) for z, t in pairs])


def log_loss(prediction: Any, target: Any) -> Any:
    """Minus the log of the probability given to the truth.

    One probability, or several from sigmoids, take targets from 0 to 1. Probabilities that sum
    to 1 take a class index, or class probabilities.

    >>> round(log_loss(0.5, 1), 4), round(log_loss([0.25, 0.75], 0), 4)
    (0.6931, 1.3863)
    """
    ps, targets = _numbers(prediction), _numbers(target)
    for p in ps:
        _require((p < 0) + (p > 1) == 0, "log_loss expects probabilities from 0 to 1", p)
    if len(ps) == 1 or (len(targets) > 1 and all(_made_by(p, ops.sigmoid) for p in ps)):
        pairs = _probabilities("log_loss", ps, targets)
        sides = [[_weighted_log(t, p), _weighted_log(1 - t, p, opposite=True)] for p, t in pairs]
        return -_combine(mean, [_sum_without_zeros(both) for both in sides])
    whole = ops.sum(ps)
    _require((abs(whole - 1) > 0.02) == 0, "log_loss expects probabilities that sum to 1", whole)
    if len(targets) == 1:
        _pick("log_loss", ps, targets[0])
        targets = [targets[0] == k for k in range(len(ps))]
    pairs = _probabilities("log_loss", ps, targets)
    return -_sum_without_zeros([_weighted_log(t, p) for p, t in pairs])


def check_pairing(loss: Loss, prediction: Any) -> None:
    """Refuse to squash twice: it trains, but badly, and nothing else would say so."""
    if loss is cross_entropy or loss is binary_cross_entropy_with_logits:
        outputs = flatten(prediction)[0]
        for name, test in ("sigmoid", lambda p: _made_by(p, ops.sigmoid)), ("softmax", is_share):
            if all(map(test, outputs)):
                raise ValueError(
                    f"{loss.__name__} expects raw scores, but the model ends in {name}: "
                    "use log_loss, or make the output linear"
                )


class _SteadyLog(Op):
    """log(p), given `better`, the same number without p's rounding. The gradient goes by p."""

    def __reduce__(self) -> str:
        return "_steady_log"  # by name, because a lambda cannot be pickled


_steady_log = _SteadyLog(
    "log",
    lambda p, better: better,
    lambda p, better, out: exp(-better),
    lambda p, better, out: 0.0,
    textbook=[lambda p, better, out: 1 / p, lambda p, better, out: 0],
    selects=True,
)


def _weighted_log(weight: Any, p: Any, opposite: bool = False) -> Any:
    """weight * log(p), or log(1 - p). Near 0 and 1 it looks behind p for the lost digits."""
    if not isinstance(weight, Value) and weight == 0:
        return 0.0
    q = 1 - p if opposite else p
    traced = current_tracer() is not None
    near_an_end = isinstance(p, Value) and (traced or not 1e-3 < p.data < 1 - 1e-3)
    if near_an_end and _made_by(p, ops.sigmoid):
        better = -softplus(p.operands[0] if opposite else -p.operands[0])
    elif near_an_end and is_share(p) and not opposite:
        better = p.operands[0].operands[0] - log(p.operands[1])
    elif isinstance(weight, Value):
        return weight * log(where((weight == 0) * (q == 0), 1.0, q))
    else:
        return _times(weight, log(q))
    # Further out, the slope by p, 1 / p, would overflow on its way back.
    return _times(weight, better if traced or better < -300 else _steady_log(q, better))


def _times(weight: Any, x: Any) -> Any:
    """weight * x, where a weight of 0 masks even an infinite x."""
    if isinstance(weight, Value):
        return weight * where((weight == 0) * (abs(x) == math.inf), 0.0, x)
    return x if weight == 1 else 0.0 if weight == 0 and abs(x) == math.inf else weight * x


def _made_by(x: Any, op: Op) -> bool:
    return isinstance(x, Value) and x.op is op


def is_share(p: Any) -> bool:
    """Whether p is exp(x) / sum(...), as softmax makes it."""
    if not _made_by(p, ops.divide):
        return False
    part, whole = p.operands
    return _made_by(part, ops.exp) and _made_by(whole, ops.total)


def _pick(loss: str, options: list[Any], index: Any) -> Any:
    expected = f"{loss} expects a class index from 0 to {len(options) - 1}"
    matches = [index == k for k in range(len(options))]
    _require(ops.sum(matches) == 1, expected, index)
    if isinstance(matches[0], Value):  # compiled code cannot index by a number it has yet to see
        return ops.sum(where(match, x, 0.0) for match, x in zip(matches, options))
    return options[matches.index(True)]


def _require(condition: Any, expected: str, got: Any) -> None:
    tracer = current_tracer()
    if tracer and isinstance(condition, Value):
        # A NaN sends the batch to be run eagerly, where it arrives at the error below.
        tracer.require_finite([where(condition, 0.0, math.nan)])
    elif not condition:
        raise ValueError(f"{expected}, got {got:g}")


def _numbers(x: Any) -> list[Any]:
    return [n if isinstance(n, Value) else as_float(n) for n in flatten(x)[0]]


def _pairs(loss: str, prediction: Any, target: Any) -> list[tuple[Any, Any]]:
    predictions, targets = _numbers(prediction), _numbers(target)
    if len(predictions) != len(targets) or not targets:
        raise ValueError(
            f"{loss} expects a target for each output, "
            f"got {len(targets)} target(s) for {len(predictions)} output(s)"
        )
    return list(zip(predictions, targets))


def _probabilities(loss: str, prediction: Any, target: Any) -> list[tuple[Any, Any]]:
    pairs = _pairs(loss, prediction, target)
    for _, t in pairs:
        _require((t >= 0) * (t <= 1), f"{loss} expects a target from 0 to 1", t)
    return pairs


def _sum_without_zeros(terms: list[Any]) -> Any:
    """A plain 0 is left out, so that no `+ 0` turns up in a picture."""
    return _combine(ops.sum, [term for term in terms if isinstance(term, Value) or term != 0])


def _combine(how: Callable[[list[Any]], Any], terms: list[Any]) -> Any:
    return terms[0] if len(terms) == 1 else how(terms)
