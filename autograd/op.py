"""What an op is: a function of numbers that also knows its own partial derivatives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from numbers import Complex, Number, Real
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    from .value import Scalar, Value

Rule = Callable[..., Any]
_STAR_ARGS = 0x04  # inspect.CO_VARARGS, without the time that importing it takes


def as_float(x: Any) -> float:
    """Any real number as a Python float, so that uint8 cannot wrap or float32 round."""
    if isinstance(x, (float, int)):
        return float(x)
    number = x.item() if getattr(x, "shape", None) == () else x  # NumPy's scalars
    is_decimal = isinstance(number, Number) and not isinstance(number, Complex)
    if isinstance(number, Real) or is_decimal:
        return float(number)
    raise TypeError(f"expected a real number, got {type(x).__name__} {x!r:.60}")


class Recorder:
    """A stand-in for a number, such as a Value, that takes over any op called on it."""

    __slots__ = ()

    def apply(self, op: Op, operands: Sequence[Any]) -> Any:
        raise NotImplementedError


class Op:
    """A differentiable function: its name, its value, and one partial for each operand.

    A partial takes the operands and then the result. Write it with arithmetic and other ops,
    and the one rule serves `backward`, higher derivatives, `explain` and the compiler.

    >>> from autograd import grad
    >>> cube = Op("cube", lambda x: x**3, lambda x, out: 3 * x**2)
    >>> cube(2), grad(cube)(2), grad(grad(cube))(2)
    (8.0, 12.0, 12.0)

    `symbol` is the sign of an operator. `textbook` holds the partials to print, where the accurate
    ones are not those that a reader expects. An op that `selects` has no path at all to an operand
    whose partial is a plain 0.
    """

    def __init__(
        self,
        name: str,
        forward: Rule,
        *partials: Rule,
        symbol: str = "",
        textbook: Sequence[Rule] = (),
        selects: bool = False,
    ) -> None:
        if not isinstance(name, str) or not all(map(callable, (forward, *partials))):
            raise TypeError("Op expects a name, a function, and a function for each partial")
        for code in (partial.__code__ for partial in partials if hasattr(partial, "__code__")):
            if code.co_argcount <= len(partials) and not code.co_flags & _STAR_ARGS:
                raise TypeError(
                    f"each partial of {name} must take the {len(partials)} operand(s) and then the "
                    f"result, as in `lambda x, out: ...`; got one of {code.co_argcount} argument(s)"
                )
        self.name = name
        self.forward = forward
        self.partials = partials
        self.symbol = symbol
        self.textbook = tuple(textbook) or partials
        self.selects = selects

    @overload
    def __call__(self, *operands: float) -> float: ...
    @overload
    def __call__(self, first: Value, /, *rest: Scalar) -> Value: ...
    @overload
    def __call__(self, *operands: Scalar) -> Scalar: ...
    def __call__(self, *operands: Any) -> Any:
        if len(operands) != len(self.partials):
            self.check_count(len(operands))
        all_floats = True
        for x in operands:
            if type(x) is not float:
                if isinstance(x, Recorder):
                    return x.apply(self, operands)
                all_floats = False
        return self.evaluate(operands if all_floats else [*map(as_float, operands)])

    def check_count(self, count: int) -> None:
        if count != len(self.partials):
            raise TypeError(
                f"{self.name} expects {len(self.partials)} operand(s), one for each of its "
                f"partials, got {count}"
            )

    def compute(self, operands: Sequence[Any]) -> Any:
        return self.forward(*operands)

    def evaluate(self, numbers: Sequence[float], labels: Sequence[str] = ()) -> Any:
        """The op's value at `numbers`, or an error that says where it has none."""
        try:
            out = self.compute(numbers)
            if type(out) is float or type(out) is bool:
                return out
            if isinstance(out, complex):
                raise ValueError("the result is complex")
        except (ValueError, ZeroDivisionError, OverflowError) as error:
            problem = "is too large for a float"
            if not isinstance(error, OverflowError):
                problem = f"is undefined ({error})"
            kind = next(k for k in type(error).__mro__ if k.__module__ == "builtins")
            raise kind(f"{self.describe(numbers, labels)} {problem}") from None
        return as_float(out)

    def slopes(self, operands: Sequence[Any], out: Any, wanted: Sequence[bool]) -> Sequence[Any]:
        """The partial by each operand. One that is not wanted is skipped: it may not exist."""
        rules = zip(self.partials, wanted, strict=True)
        return [partial(*operands, out) if want else None for partial, want in rules]

    def describe(self, numbers: Sequence[float], labels: Sequence[str] = ()) -> str:
        """The call as it appears in an error: `log(x=-1.0)`."""
        named = zip(labels or [""] * len(numbers), numbers[:6], strict=False)
        shown = [f"{label}={x!r}" if label else repr(x) for label, x in named]
        return f"{self.name}({', '.join(shown)}{', ...' * (len(numbers) > 6)})"

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __deepcopy__(self, memo: object) -> Op:
        return self


class Reduction(Op):
    """An op of any number of operands. Its one rule gives all of the partials as a list."""

    def check_count(self, count: int) -> None:
        if count == 0:
            raise ValueError(f"{self.name} expects at least one number, got none")

    def compute(self, operands: Sequence[Any]) -> Any:
        return self.forward(operands)

    def slopes(self, operands: Sequence[Any], out: Any, wanted: Sequence[bool]) -> Sequence[Any]:
        slopes: Sequence[Any] = self.partials[0](operands, out)
        return slopes


class Flat(Op):
    """An op through which no gradient flows, such as `<`. Even on Values it gives a plain number.

    Only the compiler records it, because it has to work the result out again for other inputs.
    """

    def __init__(self, name: str, forward: Rule, count: int, symbol: str = "") -> None:
        super().__init__(name, forward, *[lambda *_: 0.0] * count, symbol=symbol, selects=True)
