"""`Value`: a number that records how it was made, and the chain rule that runs the record back.

Read `Value`, then `record`, then `_apply_chain_rule`. The rest serves those three.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from operator import attrgetter
from threading import get_ident
from typing import Any, NoReturn, Protocol, TypeAlias

from . import ops
from .op import Flat, Op, Recorder, Reduction, as_float

Scalar: TypeAlias = "Value | float"
Sources: TypeAlias = "tuple[Value | None, ...]"
Numbers = tuple[float, ...]  # the garbage collector learns to skip a tuple of floats

# Two zeros that can be told from a computed 0.0, and from each other, with `is`.
NO_GRADIENT = float("0")  # `.grad` before any backward pass
_UNREACHED = float("0")  # nothing flowed here in this pass, as down a branch not taken

next_serial = itertools.count().__next__
_blank = object.__new__


class Tracer(Protocol):
    """The compiler, listening in while a function runs."""

    def record(self, op: Op, operands: Sequence[Any]) -> Any: ...
    def expose(self, value: Value, how: str) -> None: ...
    def require_finite(self, values: Sequence[Value]) -> None: ...


tracers: dict[int, Tracer] = {}  # by thread; empty except while a function is being compiled


def current_tracer() -> Tracer | None:
    return tracers.get(get_ident())


# The methods of Value are `record`, below, written out for one and for two operands.
# That is for speed; anything unusual they hand on to it.


def _unary(op: Op) -> Callable[[Value], Value]:
    forward = op.forward

    def method(self: Value) -> Value:
        if tracers:
            return record(op, (self,))
        node = _blank(Value)
        try:
            node._data = node._out = forward(self._data)
        except (ValueError, ArithmeticError):
            return record(op, (self,))
        node.grad, node.label, node.op = NO_GRADIENT, "", op
        node._left, node._right, node._x = self, None, self._data
        node._serial = next_serial()
        return node

    method.__name__, method.__qualname__ = op.name, f"Value.{op.name}"  # for help and for pickle
    return method


def _binary(op: Op, reflected: bool = False) -> Callable[[Value, Scalar], Value]:
    forward = op.forward

    def method(self: Value, other: Any) -> Any:
        kind = type(other)
        if kind is float or kind is int:
            right, y = None, float(other)
        elif isinstance(other, Value):
            right, y = other, other._data
        else:
            try:
                right, y = None, as_float(other)
            except TypeError:
                return NotImplemented  # an array then applies the op to each of its elements
        node = _blank(Value)
        if reflected:
            node._left, node._right, x, y = right, self, y, self._data
        else:
            node._left, node._right, x = self, right, self._data
        try:
            node._data = node._out = forward(x, y)
            if not tracers:
                node.grad, node.label, node.op = NO_GRADIENT, "", op
                node._x, node._y, node._serial = x, y, next_serial()
                return node
        except (ValueError, ArithmeticError):
            pass
        return record(op, (other, self) if reflected else (self, other))

    return method


def _comparison(op: Op, reflected: bool = False) -> Callable[[Value, object], bool]:
    def method(self: Value, other: Any) -> Any:
        try:
            other = other if isinstance(other, Value) else as_float(other)
        except TypeError:
            return NotImplemented
        return record(op, (other, self) if reflected else (self, other))

    return method


class Value(Recorder):
    """A number, `data`, and after `backward` the slope of the result with respect to it, `grad`.

    >>> x = Value(3, label="x")
    >>> y = x * x + 2 * x
    >>> y.backward()
    >>> y.data, x.grad
    (15.0, 8.0)
    """

    __slots__ = (
        "_data", "_flow", "_left", "_out", "_right", "_serial", "_x", "_y", "grad", "label", "op"
    )  # fmt: skip

    op: Op | None  # None for a leaf
    # The operands (None for a plain number), then their numbers and the result as they were
    # at the time. A node made by `record` has a tuple of them all in `_left` and in `_x`.
    _left: Any
    _right: Any
    _x: Any
    _y: float
    _out: float
    _flow: float  # the gradient of the pass under way

    def __init__(self, data: float, *, label: str = "") -> None:
        self._data = data if type(data) is float else as_float(data)
        self.grad = NO_GRADIENT
        self.label = label
        self.op = self._left = self._right = None
        self._serial = next_serial()

    @property
    def data(self) -> float:
        if tracers:
            self._expose("reading a Value's number, as `if`, `max` and `.data` do")
        return self._data

    @data.setter
    def data(self, number: float) -> None:
        if tracers:
            self._expose("assigning to `.data`")
        self._data = number if type(number) is float else as_float(number)

    @property
    def operands(self) -> list[Scalar]:
        """What the op was applied to: Values and plain numbers."""
        return [x if source is None else source for source, x in zip(*recorded(self), strict=True)]

    @property
    def inputs(self) -> tuple[Value, ...]:
        """The operands that are Values."""
        return tuple(source for source in recorded(self)[0] if source is not None)

    def backward(self) -> None:
        """Put d(self)/d(node) in the `grad` of every node behind this one. Leaves accumulate."""
        if tracers:
            self._expose("`backward()`, for which it needs `grad`")
        order = topological_order(self)
        _apply_chain_rule(order)
        for node in order:  # last, so that a pass that raises changes nothing
            node.grad = node._flow if node.op else node.grad + node._flow

    def item(self) -> float:
        return self.data

    def detach(self) -> Value:
        """The same number, cut off from the graph."""
        number = ops.constant(self)
        return number if isinstance(number, Value) else Value(number)

    def named(self, label: str) -> Value:
        """Set the label and return this Value, for use inside an expression."""
        self.label = label
        return self

    __add__, __radd__ = _binary(ops.add), _binary(ops.add, True)
    __sub__, __rsub__ = _binary(ops.subtract), _binary(ops.subtract, True)
    __mul__, __rmul__ = _binary(ops.multiply), _binary(ops.multiply, True)
    __truediv__, __rtruediv__ = _binary(ops.divide), _binary(ops.divide, True)
    __pow__, __rpow__ = _binary(ops.power), _binary(ops.power, True)
    __neg__, __pos__, __abs__ = _unary(ops.negate), _unary(ops.identity), _unary(ops.absolute)

    __lt__, __gt__ = _comparison(ops.less), _comparison(ops.less, True)
    __le__, __ge__ = _comparison(ops.less_equal), _comparison(ops.less_equal, True)
    __eq__: Any = _comparison(ops.equal)
    __ne__: Any = _comparison(ops.not_equal)
    __hash__ = object.__hash__

    exp, log, log1p, sqrt = _unary(ops.exp), _unary(ops.log), _unary(ops.log1p), _unary(ops.sqrt)
    sin, cos, tan, atan = _unary(ops.sin), _unary(ops.cos), _unary(ops.tan), _unary(ops.atan)
    tanh, sigmoid = _unary(ops.tanh), _unary(ops.sigmoid)
    relu, softplus = _unary(ops.relu), _unary(ops.softplus)
    leaky_relu = ops.leaky_relu
    arctan, conjugate = atan, __pos__  # the names that NumPy calls

    def apply(self, op: Op, operands: Sequence[Any]) -> Any:
        method = _METHODS.get(op)
        return method(self) if method else record(op, operands)

    def _expose(self, how: str) -> None:
        if tracer := current_tracer():
            tracer.expose(self, how)

    def __bool__(self) -> bool:
        return bool(self.data)

    def __float__(self) -> NoReturn:
        if tracers:
            self._expose("turning a Value into a float, as the `math` functions do")
        raise TypeError(
            "turning a Value into a float would cut the graph: use its own methods, such as "
            "v.exp() for math.exp(v), or v.item() for the plain number"
        )

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad}{label})"

    def __reduce__(self) -> tuple[Any, ...]:
        from .copying import take_apart

        self._expose("copying a Value")
        return take_apart(self)


_METHODS = {op: getattr(Value, name) for name, op in ops.OPS.items() if hasattr(Value, name)}
del _METHODS[ops.leaky]  # it has two operands


def record(op: Op, operands: Sequence[Any]) -> Value:
    """Apply `op` to Values and plain numbers, and remember having done so."""
    result: Any
    if tracers and (tracer := current_tracer()):
        result = tracer.record(op, operands)
        return result  # type: ignore[no-any-return]
    sources, numbers = split(operands)
    try:
        result = op.evaluate(numbers)
    except (ValueError, ArithmeticError):
        result = op.evaluate(numbers, labels_of(sources))  # again, for an error with the labels
    return result if type(op) is Flat else make_node(op, sources, numbers, float(result))


def split(operands: Sequence[Any]) -> tuple[Sources, Numbers]:
    """The operands that are Values, with None for the others, and the numbers of them all."""
    try:
        return tuple(operands), tuple([x._data for x in operands])
    except AttributeError:
        sources = [x if isinstance(x, Value) else None for x in operands]
        numbers = [x._data if isinstance(x, Value) else as_float(x) for x in operands]
        return tuple(sources), tuple(numbers)


def make_node(op: Op, sources: Sources, numbers: Numbers, out: float) -> Value:
    node = _blank(Value)
    node._data = node._out = out
    node.grad, node.label, node.op = NO_GRADIENT, "", op
    node._left, node._right, node._x = sources, None, numbers
    node._serial = next_serial()
    return node


def recorded(node: Value) -> tuple[Sources, Numbers]:
    """What `split` gave for a node's operands when it was made."""
    if node.op is None:
        return (), ()
    if type(node._left) is tuple:
        return node._left, node._x
    if len(node.op.partials) == 1:
        return (node._left,), (node._x,)
    return (node._left, node._right), (node._x, node._y)


def labels_of(sources: Sequence[Value | None]) -> list[str]:
    return ["" if source is None else source.label for source in sources]


def topological_order(root: Value, since: int = 0) -> list[Value]:
    """Every node behind `root`, each after its inputs. Nodes older than `since` count as leaves.

    A node is always made after its inputs, so the order in which they were made will do.
    """
    found = [root]
    seen = {None, root}
    for node in found:  # the list grows as we go, which needs no recursion
        left, right = node._left, node._right
        if left is right is None or node._serial < since:
            continue
        if type(left) is tuple:
            if not seen.issuperset(left):  # a layer's neurons share their inputs
                found += (fresh := set(left) - seen)
                seen |= fresh
            continue
        if left not in seen:
            seen.add(left)
            found.append(left)
        if right not in seen:
            seen.add(right)
            found.append(right)
    found.sort(key=attrgetter("_serial"))
    return found


def _apply_chain_rule(order: list[Value]) -> None:
    """From the last node back, each passes its gradient times its local slope to its inputs."""
    for node in order:
        node._flow = _UNREACHED
    order[-1]._flow = 1.0
    leaves = 0.0
    try:
        for node in reversed(order):
            op, upstream, left = node.op, node._flow, node._left
            if op is None:
                leaves += upstream
            elif upstream is _UNREACHED:
                continue
            elif type(left) is tuple:
                for source, slope in zip(left, _slopes(node, op, node._x, node._out)):
                    if source is not None and slope is not None:
                        source._flow += upstream * slope
            elif len(op.partials) == 1:
                left._flow += upstream * op.partials[0](node._x, node._out)
            else:
                by_left, by_right = op.partials
                if left is not None:
                    left._flow += upstream * by_left(node._x, node._y, node._out)
                if node._right is not None:
                    node._right._flow += upstream * by_right(node._x, node._y, node._out)
    except ArithmeticError:
        local_slopes(node)  # raises the same, in better words
        raise
    if not math.isfinite(leaves):  # was an infinite slope to blame?
        for node in reversed(order):
            if node._flow is not _UNREACHED:
                local_slopes(node)


def gradients(root: Value) -> dict[Value, float]:
    """d(root)/d(node) for every node behind `root`, in topological order. Leaves `grad` alone."""
    order = topological_order(root)
    _apply_chain_rule(order)
    return {node: node._flow for node in order}


def _slopes(
    node: Value, op: Op, operands: Sequence[Any], out: Any, wanted: Sequence[bool] = ()
) -> Sequence[Any]:
    if isinstance(op, Reduction):
        return op.slopes(operands, out, wanted)
    wanted = wanted or [source is not None for source in recorded(node)[0]]
    slopes = op.slopes(operands, out, wanted)
    plain = [s if s is None or isinstance(s, Value) else as_float(s) for s in slopes]
    return [None if op.selects and type(s) is float and not s else s for s in plain]


def local_slopes(
    node: Value, operands: Sequence[Any] = (), out: Any = None, wanted: Sequence[bool] = ()
) -> Sequence[Any]:
    """A node's slope by each operand, or None where there is no path. An infinite one raises.

    They are numbers, as recorded. Given `operands` and `out` as Values, they are Values too.
    """
    if node.op is None:
        return []
    sources, numbers = recorded(node)
    wanted = wanted or [source is not None for source in sources]
    try:
        slopes = _slopes(node, node.op, operands or numbers, out if operands else node._out, wanted)
        sizes = (s._data if isinstance(s, Value) else s or 0 for s in slopes)
        if not any(map(math.isinf, sizes)) or not all(map(math.isfinite, [*numbers, node._out])):
            return slopes
    except ArithmeticError:
        pass
    name = f"{node.label} = " if node.label else ""
    raise ValueError(
        f"the slope of {name}{node.op.describe(numbers, labels_of(sources))} is infinite or too "
        "large for a float, so there is no gradient; keep the operand away from this point"
    )
