"""Each network twice: as a gradwalk Module, and as a function of arrays for JAX and NumPy."""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

import autograd
import nn

jax.config.update("jax_enable_x64", True)

ACTIVATIONS = {
    jnp: {"relu": jax.nn.relu, "tanh": jnp.tanh, "sigmoid": jax.nn.sigmoid},
    np: {
        "relu": lambda z: np.maximum(z, 0, out=z),
        "tanh": lambda z: np.tanh(z, out=z),
        "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    },
}


def _affine(x, layer):
    z = x @ layer[0]
    z += layer[1]  # in place for NumPy
    return z


@dataclass
class Plain:
    widths: tuple
    activation: str = "relu"

    def __str__(self):
        return f"{'-'.join(map(str, self.widths))} {self.activation}"

    def model(self):
        return nn.MLP(self.widths[0], self.widths[1:], activation=self.activation, seed=0)

    def forward(self, xp, layers, x):
        for layer in layers[:-1]:
            x = ACTIVATIONS[xp][self.activation](_affine(x, layer))
        return _affine(x, layers[-1])


class _ResidualModel(nn.Module):
    def __init__(self, widths, activation):
        nin, width, nout = widths
        self.layers = nn.MLP(nin, [width] * 3 + [nout], activation=activation, seed=0).layers

    def __call__(self, x):
        first, second, third, last = self.layers
        h = first(x)
        return last([a + b for a, b in zip(h, third(second(h)))])


class Residual(Plain):
    def __str__(self):
        return f"residual {super().__str__()}"

    def model(self):
        return _ResidualModel(self.widths, self.activation)

    def forward(self, xp, layers, x):
        def layer(k, x):
            return ACTIVATIONS[xp][self.activation](_affine(x, layers[k]))

        h = layer(0, x)
        return _affine(h + layer(2, layer(1, h)), layers[3])


class _AttentionModel(nn.Module):
    def __init__(self, tokens, size, head, nout):
        shapes = [(size, head)] * 3 + [(tokens * head, nout)]
        self.layers = [nn.MLP(a, [b], seed=k).layers[0] for k, (a, b) in enumerate(shapes)]
        self.size = size

    def __call__(self, x):
        tokens = [x[i : i + self.size] for i in range(0, len(x), self.size)]
        queries, keys, values = ([layer(t) for t in tokens] for layer in self.layers[:3])
        mixed = []
        for q in queries:
            weights = autograd.softmax([autograd.dot(q, k) * len(q) ** -0.5 for k in keys])
            mixed += [autograd.dot(weights, column) for column in zip(*values)]
        return self.layers[3](mixed)


class Attention:
    def __init__(self, tokens, size, head, nout):
        self.shape, self.widths = (tokens, size, head, nout), (tokens * size, nout)

    def __str__(self):
        return "attention, {} tokens of {}, head {}".format(*self.shape)

    def model(self):
        return _AttentionModel(*self.shape)

    def forward(self, xp, layers, x):
        tokens, size, head, _ = self.shape
        q, k, v = (_affine(x.reshape(-1, size), w).reshape(-1, tokens, head) for w in layers[:3])
        scores = q @ k.transpose(0, 2, 1) / math.sqrt(head)
        weights = xp.exp(scores - scores.max(-1, keepdims=True))
        mixed = weights / weights.sum(-1, keepdims=True) @ v
        return _affine(mixed.reshape(len(x), -1), layers[3])


def arrays_of(model):
    return [
        (
            np.array([[w.data for w in n.w] for n in layer.neurons]).T.copy(),
            np.array([n.b.data for n in layer.neurons]),
        )
        for layer in model.layers
    ]


SMALL, CURVE = Plain((2, 4, 1), "tanh"), Plain((1, 16, 1), "tanh")
MOONS, DIGITS, LARGE = Plain((2, 16, 16, 1)), Plain((64, 32, 10)), Plain((784, 64, 10))
