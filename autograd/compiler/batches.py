"""Running a traced function over the rows of a table: for its outputs, or to update its Values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..value import Value
from . import kernels
from .emit import WORD
from .graph import LEAVES
from .groups import REDUCTIONS, Group, Pass
from .matrices import inner_products, summation
from .program import Program, elementwise, room
from .rewrite import Rewrite
from .tape import Instruction, Player, Stream, address_of
from .trace import Trace, Untraceable

Floats = NDArray[np.float64]


class RowMap:
    """Each row's outputs."""

    def __init__(self, trace: Trace) -> None:
        trace.required += trace.inputs
        self._program = program = Program(trace)
        self._inputs, self._outputs = Stream(program.memory), Stream(program.memory)
        self._players: dict[int, Player] = {}

    def run(self, captured: Sequence[Value], table: Floats, results: Floats) -> Iterator[range]:
        """Fill in `results`, but for the blocks of rows that fail, which are yielded."""
        program, done = self._program, 0
        if len(results) != len(table):
            raise ValueError(f"expected room for {len(table)} results, got {len(results)}")
        program.load(captured)
        try:
            for count, blocks in program.blocks(len(table)):
                player, stop = self._player(count), done + count * blocks
                ready = self._prologue is None or not self._prologue.native(self._prologue.argument)
                while done < stop:
                    self._inputs.open(table, len(program.inputs), cursor=done)
                    self._outputs.open(results, len(program.outputs), cursor=done)
                    done += count * max(player.play(0, (stop - done) // count)) if ready else 0
                    if done < stop:
                        yield range(done, done + count)
                        done += count
        finally:
            self._inputs.close()
            self._outputs.close()

    def _player(self, count: int) -> Player:
        if count not in self._players:
            program, memory = self._program, self._program.memory
            lanes = memory.machine.padded(count)
            at, listing = program.block(lanes)
            read = self._inputs.read(count, lanes, [at[i] for i in program.inputs])
            write = self._outputs.write(count, lanes, [at[i] for i in program.outputs])
            block, prologue = memory.tapes(read + listing + write, program.prologue)
            self._players[count] = Player(memory, [block])
            self._prologue = Player(memory, [prologue]) if program.prologue else None
        return self._players[count]


class Descent:
    """For each batch: sum an output and its gradient by `wrt` over the rows, then apply `update`.

    `update` is a traced function of one weight, its summed gradient and its state, which gives
    the new weight and state. The Values that it captures are set afresh for each batch.
    `weights` and each row of `state` hold the entries `order` of `wrt`.
    """

    def __init__(self, trace: Trace, wrt: Sequence[Value], update: Trace) -> None:
        sums = [*trace.gradient(wrt), [(trace.outputs[0], trace.graph.number(1.0))]]
        indices = trace.indices_of(wrt)
        self._program = program = Program(trace, sums, indices)
        place = {index: k for k, index in enumerate(indices)}
        self.order = [place[index] for index in program.weight_order]
        self.weights, self.load = program.weights, program.load

        memory, size = program.memory, room(program.memory, len(wrt))
        self._sums, self._total = memory.array(size), memory.array(1)
        self.state = memory.array(size * (len(update.inputs) - 2)).reshape(-1, size)[:, : len(wrt)]
        start = address_of(self._sums)
        self._targets = [(start + WORD * slot, k) for slot, k in enumerate(self.order)]
        self._targets.append((address_of(self._total), len(wrt)))
        self._rows = Stream(memory, ordered=True)
        self._settings, self._totals = Stream(memory), Stream(memory)
        self._setting_count = len(update.captured)
        self._update = self._update_listing(update)
        self._tapes: dict[Any, int] = {}

    @property
    def batches_done(self) -> int:
        return self._totals.cursor

    def schedule(self, batch: int) -> list[int]:
        """The tapes that one batch of this many rows plays."""
        program, blocks = self._program, self._program.blocks(batch)
        new = {count: self._block(count) for count, _ in blocks if count not in self._tapes}
        if not self._tapes:
            new |= {"prologue": program.prologue, "update": self._update}  # type: ignore[dict-item]
        self._tapes.update(zip(new, program.memory.tapes(*new.values())))
        tapes = [self._tapes["prologue"]] if program.prologue else []
        for count, times in blocks:
            tapes += [self._tapes[count]] * times
        return [*tapes, self._tapes["update"]]

    def player(self, schedule: Any) -> Player:
        return Player(self._program.memory, schedule)

    def open(self, table: Floats, rows: NDArray[Any], settings: Floats, totals: Floats) -> None:
        """Start on the batches that take `rows` of `table`, and a row each of the other two."""
        if rows.dtype != np.int64 or not rows.flags.c_contiguous or len(settings) != len(totals):
            raise ValueError("expected an array of row numbers, and settings for every batch")
        self._sums[:] = self._total[:] = 0.0
        self._rows.open(table, len(self._program.inputs), rows)
        self._settings.open(settings, self._setting_count)
        self._totals.open(totals, 1)

    def close(self) -> None:
        for stream in (self._rows, self._settings, self._totals):
            stream.close()

    def _block(self, count: int) -> list[Instruction]:
        program, memory = self._program, self._program.memory
        lanes = memory.machine.padded(count)
        at, listing = program.block(lanes)
        by_row, same_for_all = [], []
        for target, k in self._targets:
            for u, v in program.sums[k]:
                (by_row if program.graph.varying[u] else same_for_all).append(
                    (target, at[u], at[v])
                )
        listing = self._rows.read(count, lanes, [at[i] for i in program.inputs]) + listing
        listing += summation(memory, by_row, count, lanes)
        if same_for_all:  # as from a penalty on the weights: count times one product
            size = len(same_for_all)
            targets, us, vs = map(list, zip(*same_for_all))
            products, times = memory.reserve(room(memory, size)), memory.holding([count])
            factors = [(kernels.ROWS, us), (kernels.ROWS, vs)]
            listing += [
                elementwise(memory, 1, size, factors, [("multiply", -1, -2)], [(0, products)])
            ]
            triples = [(target, products + k * WORD, times) for k, target in enumerate(targets)]
            listing += inner_products(memory, triples, 1, add=True)
        return listing

    def _update_listing(self, update: Trace) -> list[Instruction]:
        """The update as one pass over the weights, in place, after its parts that are uniform."""
        memory = self._program.memory
        rewrite = Rewrite(update.graph, update.inputs, [*update.outputs, *update.required])
        graph = rewrite.graph
        weight, gradient, *state = (rewrite.moved[i] for i in update.inputs)
        arrays = dict(zip([weight, *state], map(address_of, [self.weights, *self.state])))
        changes = [(rewrite.moved[i], x) for i, x in zip(update.outputs, arrays, strict=True)]
        changes = [(new, old) for new, old in changes if new != old]
        checks = [
            i
            for i in rewrite.checks
            if not set(graph.operands(i)) <= arrays.keys() or graph.nodes[i][0] != "finite"
        ]
        zero = graph.number(0.0)
        arrays[gradient] = address_of(self._sums)
        changes.append((zero, gradient))

        settings = memory.reserve(self._setting_count or 1)
        operands: dict[int, tuple[Any, int]] = {i: (kernels.RUN, at) for i, at in arrays.items()}
        once, each = Pass(), Pass()
        for i in graph.needed_for([*checks, *(new for new, _ in changes)]):
            op, detail = graph.nodes[i][:2]
            if op in REDUCTIONS:
                raise Untraceable("the optimiser's update uses a long sum")
            if op not in LEAVES:
                member = Group(op, (i,), [(x,) for x in graph.operands(i)], graph.varying[i])
                (each if member.varying else once).add(member)
            if op == "captured":
                operands[i] = kernels.ONE, settings + WORD * detail
            elif not graph.varying[i]:
                operands[i] = kernels.ONE, memory.holding([graph.as_number(i) or 0.0])

        total = address_of(self._total)
        listing = self._settings.read(
            1, 1, range(settings, settings + WORD * self._setting_count, WORD)
        )
        stores = {step: operands[made.members[0]][1] for step, made in enumerate(once.groups)}
        results = [(each.reference((new,)), arrays[old]) for new, old in changes]
        for formula, count, targets in (
            (once, 1, list(stores.items())),
            (each, len(self.weights), results),
        ):
            reads = [operands[i] for (i,) in formula.reads]
            listing += [elementwise(memory, 1, count, reads, formula.steps, targets)] * bool(
                targets
            )
        listing += self._totals.write(1, 1, [total])
        return [*listing, elementwise(memory, 1, 1, [(0.0, 0)], [], [(-1, total)])]
