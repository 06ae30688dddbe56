"""Ops that users declare."""

import copy
import math

import numpy as np
import pytest

from autograd import Op, Value, grad, gradcheck

cube = Op("cube", lambda x: x**3, lambda x, out: 3 * x**2)
hypot = Op("hypot", math.hypot, lambda x, y, out: x / out, lambda x, y, out: y / out)


def test_an_op_is_one_node_on_values_and_a_float_on_numbers():
    x = Value(2)
    y = cube(x)
    y.backward()
    assert (y.data, y.op, len(y.inputs), x.grad) == (8, cube, 1, 12)
    assert type(cube(2)) is float


def test_one_rule_serves_every_order():
    assert [grad(grad(cube))(2), grad(grad(grad(cube)))(2)] == [12, 6]
    assert grad(grad(lambda x: hypot(x, 4)))(3) == pytest.approx(16 / 125)
    assert gradcheck(hypot, 3, 4)


def test_the_partial_of_a_plain_operand_is_never_called():
    scale = Op("scale", lambda x, k: k * x, lambda x, k, out: k, lambda x, k, out: 1 / 0)
    assert grad(lambda x: scale(x, 3))(2) == 3


def test_numpy_results_become_floats():
    half = Op("half", lambda x: np.float32(x / 2), lambda x, out: np.float32(0.5))
    x = Value(3)
    y = half(x)
    y.backward()
    assert (type(y.data), type(x.grad)) == (float, float)


def test_errors_name_the_op():
    root = Op("root", lambda x: x**0.5, lambda x, out: 0.5 / out)
    with pytest.raises(ValueError, match=r"root\(x=-1.0\) is undefined .*complex"):
        root(Value(-1, label="x"))
    with pytest.raises(ValueError, match=r"slope of r = root\(0.0\) is infinite"):
        root(Value(0)).named("r").backward()
    with pytest.raises(TypeError, match=r"hypot expects 2 operand.*got 1"):
        hypot(Value(1))


def test_a_rule_that_leaves_the_graph_works_once_and_then_says_why_not():
    sinh = Op("sinh", math.sinh, lambda x, out: math.cosh(x))
    assert grad(sinh)(1) == math.cosh(1)
    with pytest.raises(TypeError, match="cut the graph"):
        grad(grad(sinh))(1)


def test_a_declaration_in_the_wrong_order_is_refused():
    with pytest.raises(TypeError, match="a name, a function"):
        Op(math.sin, math.cos)


def test_a_copy_of_a_graph_shares_its_ops():
    assert copy.deepcopy(cube(Value(2))).op is cube


def test_a_partial_that_leaves_out_the_result_is_refused_at_once():
    with pytest.raises(TypeError, match=r"cube must take the 1 operand.* and then the result"):
        Op("cube", lambda x: x**3, lambda x: 3 * x**2)
    assert grad(Op("cube", lambda x: x**3, lambda *args: 3 * args[0] ** 2))(2) == 12
