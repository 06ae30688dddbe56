"""An activation is one of these names, or any function of a Value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from autograd import Value, ops

Activation = str | Callable[[Value], Value]

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "linear": lambda z: z,
    "relu": Value.relu,
    "leaky_relu": Value.leaky_relu,
    "tanh": Value.tanh,
    "sigmoid": Value.sigmoid,
    "softplus": Value.softplus,
}


def tidy_name(activation: Any) -> Any:
    """An activation's name, where it has one: "ReLU", `relu` and `Value.relu` are all "relu"."""
    if isinstance(activation, str):
        return activation.strip().lower()
    for name, method in ACTIVATIONS.items():
        if activation in (method, getattr(ops, name, method)):
            return name
    return activation


def checked_activation(activation: Any) -> Activation:
    named: Activation = tidy_name(activation)
    if not (named in ACTIVATIONS if isinstance(named, str) else callable(named)):
        raise ValueError(
            f"unknown activation {activation!r}: expected a function or one of "
            f"{', '.join(ACTIVATIONS)} (or softmax, for an output layer)"
        )
    return named


def display_name(activation: Activation) -> str:
    return str(getattr(activation, "__name__", getattr(activation, "name", activation)))
