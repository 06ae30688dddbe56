"""A recorded calculation done over with somebody's own figures, to see where those lead."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from .chain import textbook_slopes
from .records import Record

NO_SLIP = math.inf


class Quantity(NamedTuple):
    """A node's value, the derivative `of` a later node by it, or its value once `updated`."""

    node: Record
    of: Record | None = None
    updated: bool = False


class Result(NamedTuple):
    number: float
    slip: float = NO_SLIP  # the position of the earliest slip that went into it


class Calculation:
    """One step of gradient descent, at `rate`, on the `trained` leaves of `records`."""

    def __init__(self, records: Sequence[Record], rate: float, trained: Collection[Record]) -> None:
        self.records, self.root, self.rate, self.trained = records, records[-1], rate, set(trained)
        self.loss_after: float | None = None  # the root's true value after the step, if known
        self._position = {record: k for k, record in enumerate(records)}
        self.uses: dict[Record, list[tuple[Record, int]]] = {record: [] for record in records}
        for record in reversed(records):
            for k, operand in enumerate(record.operands):
                if isinstance(operand, Record):
                    self.uses[operand].append((record, k))

    def order(self, wanted: Iterable[Quantity]) -> list[Quantity]:
        """Forward, backward, update: everything that `wanted` needs, as it is done by hand."""
        position = self._position
        slopes = [Quantity(record, self.root) for record in self.records]
        slopes += [q for q in wanted if q.of and q.of is not self.root]
        found = set(slopes)
        for node, top, _ in slopes:  # grows, by the nodes on the way from each to its top
            for user, _ in self.uses[node]:
                if top and position[user] <= position[top] and Quantity(user, top) not in found:
                    found.add(Quantity(user, top))
                    slopes.append(Quantity(user, top))

        def when_complete(q: Quantity) -> tuple[int, ...]:
            last_user = position[self.uses[q.node][-1][0]] if self.uses[q.node] else len(position)
            return -last_user, position[q.node], position[q.of or self.root]

        values = [Quantity(record) for record in self.records]
        updates = [q._replace(updated=True) for q in values]
        return [*values, *sorted(found, key=when_complete), *updates]


class Replay:
    """Works out each quantity from those before it, some of which `adopt` has replaced."""

    def __init__(self, calculation: Calculation) -> None:
        self._calculation = calculation
        self.results: dict[Quantity, Result] = {}
        self._slopes: dict[Record, list[Result]] = {}
        # A figure for an inner derivative, ∂a/∂b, acts as an edge from a to b of what it is off by.
        self._corrections: dict[Record, list[tuple[Record, Result]]] = defaultdict(list)

    def work_out(self, quantity: Quantity) -> None:
        node, top, updated = quantity
        if top:
            result = Result(1.0) if top is node else self._derivative(top, node)
        elif updated and node in self._calculation.trained:
            old = self.results[Quantity(node)]
            slope = self.results[Quantity(node, self._calculation.root)]
            new = old.number - self._calculation.rate * slope.number
            result = Result(new, min(old.slip, slope.slip))
        else:
            result = self._value(node, updated)
        self.results[quantity] = result

    def adopt(self, quantity: Quantity, figure: Result) -> None:
        if quantity.of and quantity.of is not self._calculation.root:
            error = Result(figure.number - self.results[quantity].number, figure.slip)
            self._corrections[quantity.node].append((quantity.of, error))
        self.results[quantity] = figure

    def _operands(self, node: Record, updated: bool = False) -> tuple[list[float], float]:
        results = [
            self.results[Quantity(x, None, updated)] if isinstance(x, Record) else Result(x)
            for x in node.operands
        ]
        return [r.number for r in results], min((r.slip for r in results), default=NO_SLIP)

    def _value(self, node: Record, updated: bool) -> Result:
        numbers, slip = self._operands(node, updated)
        if node.op is None or numbers == node.numbers:
            return Result(node.value, slip)
        try:
            return Result(node.op.evaluate(numbers), slip)
        except (ValueError, ArithmeticError):  # these figures lead nowhere
            return Result(math.nan, slip)

    def _derivative(self, top: Record, node: Record) -> Result:
        edges = [(user, self._local(user)[k]) for user, k in self._calculation.uses[node]]
        total, slip = 0.0, NO_SLIP
        for user, slope in edges + self._corrections[node]:
            upstream = self.results.get(Quantity(user, top))
            if upstream and (upstream.number or upstream.slip != NO_SLIP):
                total += upstream.number * slope.number
                slip = min(slip, upstream.slip, slope.slip)
        return Result(total, slip)

    def _local(self, node: Record) -> list[Result]:
        if node not in self._slopes:
            (numbers, slip), out = self._operands(node), self.results[Quantity(node)]
            slopes = node.slopes
            untaken = all(slope is None for slope in slopes)
            if numbers != node.numbers or out.number != node.value or untaken:
                slopes = [
                    math.nan if s is None else s for s in textbook_slopes(node, numbers, out.number)
                ]
            self._slopes[node] = [
                Result(new or 0.0, NO_SLIP if new == old else min(slip, out.slip))
                for new, old in zip(slopes, node.slopes)
            ]
        return self._slopes[node]
