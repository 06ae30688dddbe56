"""Well-known worked examples of backpropagation, each with its own names and its printed figures.

`python -m nn.examples` marks them all, and trains two networks.

>>> from autograd import explain
>>> from nn.examples import two_two_one
>>> example = two_two_one()
>>> round(explain(example.output, example["W5"]).gradient, 4)
-0.0998
>>> example.check().wrong
['Z2', 'dC/dO1']
"""

from .circuits import cs231n_add_mul, cs231n_sigmoid_neuron, karpathy_tanh_neuron
from .example import Example, NetworkExample
from .networks import cubic_step, four_three_one, mazur, three_two_two, two_two_one

ALL = (
    two_two_one,
    three_two_two,
    four_three_one,
    cubic_step,
    mazur,
    cs231n_add_mul,
    cs231n_sigmoid_neuron,
    karpathy_tanh_neuron,
)

__all__ = [
    "ALL",
    "Example",
    "NetworkExample",
    "cs231n_add_mul",
    "cs231n_sigmoid_neuron",
    "cubic_step",
    "four_three_one",
    "karpathy_tanh_neuron",
    "mazur",
    "three_two_two",
    "two_two_one",
]
