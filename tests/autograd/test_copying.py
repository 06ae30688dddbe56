import copy
import io
import pickle

import pytest

import autograd
from autograd import Op, Value
from autograd.ops import OPS


@pytest.fixture(params=["deepcopy", "pickle"])
def clone(request):
    return copy.deepcopy if request.param == "deepcopy" else lambda x: pickle.loads(pickle.dumps(x))


def chain(length):
    nodes = [Value(1, label="x")]
    for i in range(length):
        nodes.append(nodes[-1] + 1 if i % 2 else autograd.sum([nodes[-1], 1]))
    return nodes


def test_a_copy_100000_deep_stays_joined_and_leaves_the_original_alone(clone):
    x, *_, y = chain(100_000)
    root, leaf = clone((y, x))
    root.backward()
    assert (root.data, leaf.grad, leaf.label) == (100_001, 1, "x")
    assert (x.grad, y.grad) == (0, 0)


def test_a_copy_keeps_gradients_sharing_and_the_recorded_numbers(clone):
    a, b = Value(2), Value(3)
    c = a * b
    out = c * c
    out.backward()
    b.data = 30
    a, b, out = clone((a, b, out))
    out.backward()
    assert (a.grad, b.data) == (72, 30)
    assert out.inputs[0] is out.inputs[1]


def test_a_built_in_op_comes_back_as_itself(clone):
    assert all(clone(op) is op for op in OPS.values())


@pytest.mark.parametrize("direction", [1, -1])
def test_many_nodes_of_one_graph_cost_no_more_than_the_graph(clone, direction, monkeypatch):
    nodes, visits, inputs = chain(2000), [], Value.inputs.fget
    monkeypatch.setattr(Value, "inputs", property(lambda v: visits.append(1) or inputs(v)))
    copies = clone(nodes[::direction])[::direction]
    assert len(visits) <= 2 * len(nodes)
    copies[-1].backward()
    assert {node.grad for node in copies} == {1}


def test_a_pickler_that_is_still_open_does_not_disturb_another(clone):
    nodes = chain(5000)
    pickler = pickle.Pickler(io.BytesIO())
    pickler.dump(nodes[-1])
    for root in nodes[-1], nodes[3000], 1 * nodes[-1]:
        assert clone(root).data == root.data


class Interrupts:
    def __reduce__(self):
        raise KeyboardInterrupt


def test_a_copy_that_failed_half_way_does_not_disturb_the_next(clone):
    nodes = chain(5000)
    nodes[10].label = Interrupts()
    with pytest.raises(KeyboardInterrupt) as kept_as_a_notebook_keeps_it:
        clone(nodes[-1])
    nodes[10].label = ""
    assert clone(nodes[4000]).data == 4001
    assert kept_as_a_notebook_keeps_it.traceback


def test_a_shallow_copy_shares_its_inputs():
    x = Value(2)
    assert copy.copy(x * 3).inputs[0] is x


class Tagged(Value):
    pass


def test_a_subclass_keeps_its_kind_and_its_attributes(clone):
    x = Tagged(2)
    x.unit = "m"
    (twin,) = clone(3 * x).inputs
    assert (type(twin), twin.unit) == (Tagged, "m")


def double(x):
    return 2 * x


def two(x, out):
    return 2


def test_a_users_op_pickles_if_its_functions_do():
    x = Value(3)
    y, x = pickle.loads(pickle.dumps((Op("exp", double, two)(x), x)))
    y.backward()
    assert x.grad == 2
