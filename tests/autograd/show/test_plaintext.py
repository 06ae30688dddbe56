import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograd.show.plaintext import number


@pytest.mark.parametrize(
    ("x", "digits", "written"),
    [
        (100.0, 4, "100"),
        (100.0, 0, "100"),
        (0.99999, 4, "1"),
        (-0.70862, 4, "−0.7086"),
        (-0.0129, 2, "−0.013"),
        (999999.99999, 4, "1e6"),
        (5e-324, 4, "4.94e−324"),
        (-math.inf, 4, "−∞"),
    ],
)
def test_numbers_are_written_as_by_hand(x, digits, written):
    assert number(x, digits) == written


@settings(derandomize=True)
@given(st.floats(-1e300, 1e300))
def test_a_written_number_keeps_three_figures(x):
    assert float(number(x).replace("−", "-")) == pytest.approx(x, rel=5.1e-3, abs=0)
