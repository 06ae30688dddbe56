import math

import numpy as np
import pytest

import autograd
from autograd import Op, Value, exp, grad, gradcheck, log, relu, sigmoid, sin, sqrt, value_and_grad


def test_the_gradient_is_of_the_same_kind_as_the_argument():
    assert repr(value_and_grad(lambda x: x * x)(3)) == "(9.0, 6.0)"
    assert repr(grad(lambda xs: xs[0] * xs[1])([2, 3, 4])) == "[3.0, 2.0, 0.0]"
    assert repr(grad(lambda xs: xs[0] * xs[1][0])((2, [3]))) == "(3.0, [2.0])"
    assert grad(autograd.sum)([]) == []
    slopes = grad(lambda m: (m * m).sum())(np.arange(6, dtype=np.uint8).reshape(2, 3).T)
    assert (slopes.dtype, slopes.tolist()) == (float, [[0, 6], [2, 8], [4, 10]])


def test_other_arguments_are_passed_on():
    assert grad(lambda t, y, *, x: t * y * x)(1, 2, x=3) == 6


def test_a_constant_function_has_gradient_0():
    assert value_and_grad(lambda x: 7)(1) == (7, 0)
    assert grad(grad(grad(lambda x: 2 * x)))(1) == 0


def test_derivatives_nest():
    f = sin
    for expected in (math.cos(1), -math.sin(1), -math.cos(1), math.sin(1)):
        f = grad(f)
        assert f(1) == expected


def test_nested_derivatives_do_not_confuse_their_variables():
    assert grad(lambda x: x * grad(lambda y: x + y)(x))(1) == 1
    assert grad(lambda x: x * grad(lambda y: x * y)(2))(3) == 6


def test_one_value_given_twice_is_two_variables():
    x = Value(3)
    assert [g.data for g in grad(lambda xs: xs[0] * xs[1] ** 2)([x, x])] == [9, 18]


def test_a_captured_value_keeps_the_graph_and_its_grad_is_untouched():
    w = Value(3)
    value, slope = value_and_grad(lambda x: w * w * x * x)(2)
    assert (value.data, slope.data, w.grad) == (36, 36, 0)
    slope.backward()
    assert w.grad == 24


def test_a_gradient_on_values_is_that_of_the_calculation_as_recorded():
    w = Value(3)

    def f(x):
        y = (w * x).exp()
        w.data = 30
        return y

    assert grad(f)(Value(1)).data == 3 * math.exp(3)


def test_detach_holds_at_every_order():
    assert grad(grad(lambda x: x * x * x.detach()))(3) == 6


def test_a_deep_function_has_a_second_derivative():
    assert grad(grad(lambda x: sum(x * x for _ in range(5000))))(1) == 10_000


def test_bad_functions_and_arguments_are_named():
    with pytest.raises(TypeError, match="one number, got list"):
        grad(lambda x: [x, x])(1)
    with pytest.raises(TypeError, match="real number, got str"):
        grad(exp)("1")
    with pytest.raises(ValueError, match=r"log\(-1.0\)"):
        grad(log)(-1)


RIGHT = [
    *[(exp, x) for x in (0, 1e-20, 1e-9, -30, 700)],
    *[(log, x) for x in (1e-200, 1e-8, 1, 1e200)],
    *[(sigmoid, x) for x in (-40, 0, 15, 40)],
    (sqrt, 1e-12),
    (sin, 1e6),
    (sin, math.pi / 2),
    (relu, 1e-9),
    (relu, -1e-9),
    (lambda x: x**3, 0),
    (lambda x: x * abs(x), 0),
    (lambda x: x**3 - 3 * x, 1.00001),
    (lambda x: 1e9 + x * x, 1.1),
    (lambda x: 1e-12 * exp(x), 1),
    (lambda x: sin(1000 * x), 0.3),
    (lambda x: sin(x) ** 2 + autograd.cos(x) ** 2 - 1, 0.3),
    (lambda x: log(x - 1), 1.0001),
]


@pytest.mark.parametrize(("f", "x"), RIGHT)
def test_gradcheck_passes_right_rules(f, x):
    assert gradcheck(f, x)


@pytest.mark.parametrize("factor", [0, -1, 2, 1.001, math.nan])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
@pytest.mark.parametrize("x", [0, 1e-20, 1e-9, 0.5, -30, 100])
def test_gradcheck_catches_wrong_rules_at_any_scale(x, scale, factor):
    wrong = Op("wrong", math.exp, lambda x, out: factor * out)
    with pytest.raises(AssertionError, match="argument 0"):
        gradcheck(lambda x: scale * wrong(x), x)


def test_gradcheck_names_the_argument_and_both_numbers():
    with pytest.raises(AssertionError, match=r"argument 1\[1\] at 3.0: .* is 2.0, .* give [34]\."):
        gradcheck(lambda x, ws: x * (ws[0] + ws[1] + ws[1].detach()), 2, np.array([1, 3]))


def test_gradcheck_does_not_vouch_for_what_rounding_hides():
    with pytest.raises(AssertionError, match="give or take"):
        gradcheck(lambda x: 1e20 + x, 1)


def test_gradcheck_reaches_the_second_order():
    shallow = Op("shallow", math.exp, lambda x, out: autograd.ops.constant(out))
    assert gradcheck(shallow, 1)
    assert gradcheck(grad(autograd.tanh), 1)
    with pytest.raises(AssertionError):
        gradcheck(grad(shallow), 1)


def test_gradcheck_leaves_values_as_they_were():
    x, w = Value(1), Value(2)
    assert gradcheck(lambda x: w * x * x, x)
    assert (x.data, x.grad, w.grad) == (1, 0, 0)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: 3 * x + sqrt(x.detach()),
        lambda x: 3 * x + x * sqrt(Value(0)),
        lambda x: 3 * x + x.detach() ** (x + 0.5),
    ],
)
def test_an_infinite_slope_that_is_not_on_the_way_to_the_argument_does_no_harm(f):
    assert repr(grad(f)(0)) == "3.0"
    assert grad(f)(Value(0)).data == autograd.jit(grad(f))(0) == 3


def test_an_infinite_slope_on_the_way_raises_even_if_the_rule_needs_plain_numbers():
    root = Op("root", math.sqrt, lambda x, out: 0.5 / math.sqrt(x))
    with pytest.raises(ValueError, match=r"slope of root\(0.0\) is infinite"):
        grad(lambda x: root(x) + sqrt(x.detach()))(0)


def test_grad_of_a_value_points_to_backward():
    with pytest.raises(TypeError, match=r"needs a function, got Value.*backward\(\)"):
        grad(Value(2) ** 2)
