"""The table of derivatives. Every op is declared here, once.

A partial is a function of the operands and the result, `out`. It uses only arithmetic and other
ops, so that it runs on floats in `backward` and on Values in `grad` and the compiler.
"""

from __future__ import annotations

import builtins
import copyreg
import math
import operator
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from .op import Flat, Op, Reduction

# Flat ops: conditions, and the pieces of slopes at kinks. Each `else x` passes a NaN on.

less = Flat("less", operator.lt, 2, "<")
less_equal = Flat("less_equal", operator.le, 2, "≤")
equal = Flat("equal", operator.eq, 2, "=")
not_equal = Flat("not_equal", operator.ne, 2, "≠")
step = Flat("step", lambda x: 1.0 if x > 0 else 0.0 if x <= 0 else x, 1)
wins = Flat("wins", lambda x, y: 1.0 if x > y else 0.0 if x < y else 0.5 if x == y else x + y, 2)
constant = Flat("constant", lambda x: x, 1)


# Arithmetic


def _power(x: float, y: float) -> float:
    if x != x or y != y:  # floats would turn nan**0 and 1**nan into 1
        return math.nan
    return math.pow(x, y) if x else x**y  # `**` can go complex; `pow` misnames 0**-1


def _power_by_base(x: Any, y: Any, out: Any) -> Any:
    if type(y) is float and y == 2.0:
        return 2.0 * x
    if type(y) is float and abs(y) < 2.0**53 and (y - 1.0) + 1.0 == y:  # y - 1 is exact
        return y * x ** (y - 1.0) if y else 0.0
    base = where((abs(x) < 1e-308) * (y == 0), 1.0, x)  # x**0 is flat even where 1 / x overflows
    lost = y - ((y - 1.0) + 1.0)  # what y - 1 rounds away, which a huge base would magnify
    slope = y * power(base, y - 1.0) * power(where(base < math.inf, base, 1.0), constant(lost))
    # Past 2**53, y - 1 rounds to an even number, and a negative base would lose its sign.
    return where(abs(y) < 2.0**53, slope, y * out / where(x == 0, 1.0, x))


def _power_by_exponent(x: Any, y: Any, out: Any) -> Any:
    # 0**y is flat. A negative base has no power at the exponents next to y, so no slope.
    return out * log(where(x > 0, x, where(x == 0, 1.0, math.nan)))


identity = Op("identity", operator.pos, lambda x, out: 1.0, symbol="+")
negate = Op("negate", operator.neg, lambda x, out: -1.0, symbol="-")
add = Op("add", operator.add, lambda x, y, out: 1.0, lambda x, y, out: 1.0, symbol="+")
subtract = Op("subtract", operator.sub, lambda x, y, out: 1.0, lambda x, y, out: -1.0, symbol="-")
multiply = Op("multiply", operator.mul, lambda x, y, out: y, lambda x, y, out: x, symbol="*")
divide = Op(
    "divide",
    operator.truediv,
    lambda x, y, out: 1.0 / y,
    lambda x, y, out: -out / y,  # y**2 would overflow or vanish long before the slope does
    symbol="/",
    textbook=[lambda x, y, out: 1 / y, lambda x, y, out: -x / y**2],
)
power = Op(
    "power",
    _power,
    _power_by_base,
    _power_by_exponent,
    symbol="**",
    textbook=[lambda x, y, out: y * x ** (y - 1), lambda x, y, out: out * log(x)],
)


# Smooth functions


def _atan_slope(x: Any, out: Any) -> Any:
    shrink = where(abs(x) > 2.0**500, 2.0**-500, 1.0)  # so that the square cannot overflow
    return shrink * shrink / (shrink * shrink + (shrink * x) * (shrink * x))


def _sigmoid(x: float) -> float:
    small = math.exp(-abs(x))
    return (1.0 if x > 0 else small) / (1.0 + small)


def _sigmoid_slope(x: float) -> float:
    small = math.exp(-abs(x))
    return small / ((1.0 + small) * (1.0 + small))


exp = Op("exp", math.exp, lambda x, out: out)
log: Op = Op("log", math.log, lambda x, out: 1.0 / x)
log1p = Op("log1p", math.log1p, lambda x, out: 1.0 / (1.0 + x))
sqrt = Op("sqrt", math.sqrt, lambda x, out: 0.5 / out)
sin = Op("sin", math.sin, lambda x, out: cos(x))
cos: Op = Op("cos", math.cos, lambda x, out: -sin(x))
tan = Op("tan", math.tan, lambda x, out: 1.0 + out * out)
atan = Op("atan", math.atan, _atan_slope, textbook=[lambda x, out: 1 / (1 + x**2)])

# The textbook's slopes for sigmoid and tanh round to 0 as soon as `out` rounds to 1.
sigmoid_slope = Op("sigmoid_slope", _sigmoid_slope, lambda x, out: -out * tanh(0.5 * x))
sigmoid = Op(
    "sigmoid", _sigmoid, lambda x, out: sigmoid_slope(x), textbook=[lambda x, out: out * (1 - out)]
)
tanh: Op = Op(
    "tanh",
    math.tanh,
    lambda x, out: 4.0 * sigmoid_slope(2.0 * x),
    textbook=[lambda x, out: 1 - out**2],
)
softplus = Op("softplus", lambda x: relu(x) + log1p(exp(-abs(x))), lambda x, out: sigmoid(x))


# Kinks: relu and abs have slope 0 at 0, and a tie splits evenly.

relu: Op = Op("relu", lambda x: 0.0 if x <= 0 else x, lambda x, out: step(x))
absolute = Op("abs", abs, lambda x, out: 2.0 * wins(x, 0.0) - 1.0)
maximum = Op(
    "maximum",
    lambda x, y: x if x >= y or x != x else y,
    lambda x, y, out: wins(x, y),
    lambda x, y, out: wins(y, x),
)
minimum = Op(
    "minimum",
    lambda x, y: x if x <= y or x != x else y,
    lambda x, y, out: wins(y, x),
    lambda x, y, out: wins(x, y),
)
where = Op(
    "where",
    lambda condition, x, y: condition if condition != condition else x if condition else y,
    lambda condition, x, y, out: 0.0,
    lambda condition, x, y, out: condition != 0,
    lambda condition, x, y, out: condition == 0,
    selects=True,
)
leaky = Op(
    "leaky_relu",
    lambda x, slope: relu(x) + slope * minimum(x, 0.0),
    lambda x, slope, out: where(step(x), 1.0, slope),
    lambda x, slope, out: minimum(x, 0.0),
)


def leaky_relu(x: Any, slope: Any = 0.01) -> Any:
    """`x` above 0 and `slope * x` below.

    >>> leaky_relu(-2.0), leaky_relu(-2.0, slope=0.25)
    (-0.02, -0.5)
    """
    return leaky(x, slope)


# Ops of many operands, each a single node


def _weighted_sum(xs: Sequence[float]) -> float:
    half = len(xs) // 2  # the operands are two lists, and then a bias if there is one
    products = builtins.sum(map(operator.mul, xs[:half], xs[half:]), 0.0)
    return products + xs[-1] if len(xs) % 2 else products


def _weighted_sum_slopes(xs: Sequence[Any], out: Any) -> list[Any]:
    half = len(xs) // 2
    return [*xs[half : 2 * half], *xs[:half], *[1.0] * (len(xs) % 2)]


def _log_sum_exp(xs: Sequence[Any]) -> Any:
    # The largest term is exactly 1, and is left to log1p so that it cannot swamp the others.
    top = reduce(maximum, xs)
    others = sum(where(x == top, 0.0, exp(x - top)) for x in xs)
    return top + log1p(others + (sum(x == top for x in xs) - 1.0))


weighted_sum = Reduction("dot", _weighted_sum, _weighted_sum_slopes)
total = Reduction("sum", builtins.sum, lambda xs, out: [1.0] * len(xs))
average = Reduction("mean", lambda xs: sum(xs) / len(xs), lambda xs, out: [1 / len(xs)] * len(xs))
log_sum_exp = Reduction(
    "logsumexp",
    _log_sum_exp,
    lambda xs, out: softmax(xs),  # `out` has lost the digits that tell large operands apart
    textbook=[lambda xs, out: [exp(x - out) for x in xs]],
)


def dot(xs: Iterable[Any], ys: Iterable[Any], bias: Any = None) -> Any:
    """The sum of products, plus `bias` if there is one: a neuron's weighted sum.

    >>> dot([1, 2], [3, 4]), dot([1, 2], [3, 4], bias=0.5)
    (11.0, 11.5)
    """
    left, right = tuple(xs), tuple(ys)
    if len(left) != len(right):
        raise ValueError(f"dot expects lists of one length, got {len(left)} and {len(right)}")
    operands = left + right if bias is None else (*left, *right, bias)
    return weighted_sum(*operands) if operands else 0.0


def sum(xs: Iterable[Any]) -> Any:
    """The sum as one node, where Python's own `sum` makes a chain of additions.

    >>> sum([1, 2, 3])
    6.0
    """
    operands = tuple(xs)
    return total(*operands) if operands else 0.0


def mean(xs: Iterable[Any]) -> Any:
    """The arithmetic mean.

    >>> mean([1, 2, 6])
    3.0
    """
    return average(*xs)


def logsumexp(xs: Iterable[Any]) -> Any:
    """log(sum(exp(x))), without overflow. An entry of -inf is left out.

    >>> logsumexp([1000, -math.inf])
    1000.0
    """
    return log_sum_exp(*xs)


def softmax(xs: Iterable[Any]) -> list[Any]:
    """Probabilities in proportion to exp(x). An entry of -inf gets exactly 0.

    >>> softmax([1e16, 1e16, -math.inf])
    [0.5, 0.5, 0.0]
    """
    scores = tuple(xs)
    if not scores:
        raise ValueError("softmax expects at least one number, got none")
    top = reduce(maximum, map(constant, scores))  # any shift gives the same; this cannot overflow
    weights = [exp(x - top) for x in scores]
    whole = sum(weights)
    return [weight / whole for weight in weights]


OPS = {op.name: op for op in list(globals().values()) if isinstance(op, Op)}


def _built_in(name: str) -> Op:
    return OPS[name]


def _pickle_op(op: Op) -> Any:
    return (_built_in, (op.name,)) if OPS.get(op.name) is op else op.__reduce_ex__(2)


for _kind in (Op, Reduction, Flat):  # by name, because a lambda cannot be pickled
    copyreg.pickle(_kind, _pickle_op)
