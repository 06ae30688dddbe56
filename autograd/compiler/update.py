"""A traced update of one weight, as one pass over all of the weights, in place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import kernels
from .emit import WORD
from .graph import LEAVES
from .groups import REDUCTIONS, Group, Pass
from .program import elementwise
from .rewrite import Rewrite
from .tape import Instruction, Memory
from .trace import Trace, Untraceable


def update_pass(
    memory: Memory, update: Trace, size: int, arrays: Sequence[int], settings: int
) -> list[Instruction]:
    """`update` takes a number from each of `arrays`, and gives new ones for all but the last.

    The Values that it captures lie at `settings`. What depends on them alone is worked out once.
    """
    changed = {k: new for k, new in enumerate(update.outputs) if new != update.inputs[k]}
    rewrite = Rewrite(update.graph, update.inputs, [*changed.values(), *update.required])
    graph, once, each = rewrite.graph, Pass(), Pass()
    operands: dict[int, tuple[Any, int]] = {}
    for i in graph.needed_for(rewrite.checks):
        op, detail = graph.nodes[i][:2]
        if op in REDUCTIONS:
            raise Untraceable("the optimiser's update uses a long sum")
        if op not in LEAVES:
            step = Group(op, (i,), [(x,) for x in graph.operands(i)], graph.varying[i])
            (each if step.varying else once).add(step)
        if op == "input":
            operands[i] = kernels.RUN, arrays[detail]
        elif op == "captured":
            operands[i] = kernels.ONE, settings + WORD * detail
        elif not graph.varying[i]:
            operands[i] = kernels.ONE, memory.holding([graph.number_at(i) if op in LEAVES else 0])

    new = [(each.reference((rewrite.moved[i],)), arrays[k]) for k, i in changed.items()]
    shared = [(step, operands[i][1]) for (i,), step in once.made.items()]
    return [
        elementwise(memory, 1, count, [operands[i] for (i,) in part.reads], part.steps, results)
        for part, count, results in ((once, 1, shared), (each, size, new))
        if results
    ]
