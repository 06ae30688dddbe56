"""A scalar autograd engine that shows its work.

>>> from autograd import Value
>>> x = Value(2.0)
>>> (x**3).backward()
>>> x.grad
12.0
"""

from .functional import grad, gradcheck, value_and_grad
from .op import Op
from .ops import (
    atan,
    cos,
    dot,
    exp,
    leaky_relu,
    log,
    log1p,
    logsumexp,
    maximum,
    mean,
    minimum,
    relu,
    sigmoid,
    sin,
    softmax,
    softplus,
    sqrt,
    sum,
    tan,
    tanh,
    where,
)
from .value import Value

__all__ = [
    "Op",
    "Value",
    "atan",
    "cos",
    "dot",
    "exp",
    "grad",
    "gradcheck",
    "leaky_relu",
    "log",
    "log1p",
    "logsumexp",
    "maximum",
    "mean",
    "minimum",
    "relu",
    "sigmoid",
    "sin",
    "softmax",
    "softplus",
    "sqrt",
    "sum",
    "tan",
    "tanh",
    "value_and_grad",
    "where",
]
