"""The answer key's exact figures come from PyTorch in float64, checked against mpmath."""

import json
from pathlib import Path

import pytest

import autograd
from autograd import Value, explain
from nn import MLP, examples

KEY = json.loads(Path(__file__).with_name("answer_key.json").read_text(encoding="utf-8"))
NETWORKS = [name for name, entry in KEY.items() if entry["learning_rate"]]
CONSTANTS = {"half", "one"}  # inputs in the key's formulas, and plain numbers in the examples
SLIPS = {"two_two_one": ["Z2", "dC/dO1"], "three_two_two": ["dE/db1"]}


def close(expected, tolerance=1e-12):
    return pytest.approx(expected, rel=tolerance, abs=0)


def exact(name, kind):
    return {node: x for node, x in KEY[name]["exact"][kind].items() if node not in CONSTANTS}


def as_claims(name, figures):
    output = KEY[name]["output"]
    return {
        **figures["values"],
        **{f"d{output}/d{node}": x for node, x in figures["gradients"].items()},
        **{f"{node}'": x for node, x in figures["updated"].items()},
    }


def test_every_example_of_the_key_is_there():
    assert [build.__name__ for build in examples.ALL] == list(KEY)


@pytest.mark.parametrize("name", KEY)
def test_values_and_gradients_are_those_of_the_key(name):
    example = getattr(examples, name)()
    example.output.backward()
    assert {n: node.data for n, node in example.nodes.items()} == close(exact(name, "values"))
    assert {n: node.grad for n, node in example.nodes.items()} == close(exact(name, "gradients"))


@pytest.mark.parametrize("name", KEY)
def test_the_keys_own_formulas_give_its_figures_and_their_derivations(name):
    nodes = {n: Value(x, label=n) for n, x in KEY[name]["inputs"].items()}
    for n, formula in KEY[name]["formulas"]:
        nodes[n] = eval(
            formula, {f: getattr(autograd, f) for f in ("sigmoid", "tanh", "exp")}, nodes
        ).named(n)
    output = nodes[KEY[name]["output"]]
    assert {n: node.data for n, node in nodes.items()} == close(KEY[name]["exact"]["values"])
    derived = {n: explain(output, node).gradient for n, node in nodes.items()}
    assert derived == close(KEY[name]["exact"]["gradients"])


@pytest.mark.parametrize("name", NETWORKS)
def test_solve_and_fit_take_the_step_of_the_key(name):
    example = getattr(examples, name)()
    assert isinstance(example.model, MLP)
    assert example.solve().updated == close(exact(name, "updated"))
    example.train(1)
    assert {p.label: p.data for p in example.parameters} == close(exact(name, "updated"))


@pytest.mark.parametrize(("steps", "tolerance"), [(1, 1e-12), (9_999, 1e-9), (10_000, 1e-9)])
def test_mazurs_network_trains_to_the_figures_of_the_key(steps, tolerance):
    example = examples.mazur()
    example.train(steps)
    expected = KEY["mazur"]["after_steps"][str(steps)]
    figures = {n: x for n, x in expected["exact"].items() if n not in CONSTANTS}
    assert {n: node.data for n, node in example.nodes.items()} == close(figures, tolerance)
    assert example.printed_later.get(steps, {}) == expected["printed"]


def test_mazurs_last_loss_is_that_of_one_step_earlier():
    example = examples.mazur()
    example.train(9_999)
    assert example.check({"E_total": example.printed_later[10_000]["E_total"]}).wrong == []


@pytest.mark.parametrize("name", KEY)
def test_check_finds_the_known_slips_and_no_others(name):
    example = getattr(examples, name)()
    assert example.printed == as_claims(name, KEY[name]["printed"])
    if example.printed:
        assert example.check().wrong == SLIPS.get(name, [])
    kinds = {kind: exact(name, kind) for kind in ("values", "gradients", "updated")}
    assert example.check(as_claims(name, kinds)).wrong == []


def test_the_known_slips_get_their_causes():
    first, second = str(examples.two_two_one().check()), str(examples.three_two_two().check())
    assert "Z2 = 0.582 should be 0.33: that is the value of H2" in first
    assert "a factor of 2 is missing" in first
    assert "it sums 2 of 4 paths" in second


def test_each_call_builds_a_new_example():
    examples.two_two_one().train(5)
    assert examples.two_two_one()["W5"].data == 0.55


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(KeyError, match=r"no 'w5'.*W5"):
        examples.two_two_one()["w5"]
