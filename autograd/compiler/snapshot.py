"""The state that a function can reach, so that a change to it can be noticed and undone.

A compiled function stops running its Python, so it would miss a random draw, a counter or a
rebound attribute. This looks into the user's own objects, and leaves those of libraries alone.
"""

from __future__ import annotations

import random
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from operator import is_
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ..value import Value

_INERT = frozenset({Value, float, int, str, bool, type(None)})
_MISSING = object()


class _Place(NamedTuple):
    read: Callable[[], Any]
    write: Callable[[Any], object]
    held: Any


class Snapshot:
    def __init__(self, *roots: object) -> None:
        self._places: list[_Place] = []
        self._generators: list[_Place] = []
        self._generator(random.getstate, random.setstate)
        if "numpy.random" in sys.modules:
            self._generator(np.random.get_state, np.random.set_state)
        found, seen = list(roots), set()
        for thing in found:
            if id(thing) not in seen:
                seen.add(id(thing))
                found += [x for x in self._look_into(thing) if type(x) not in _INERT]

    def drew_random_numbers(self) -> bool:
        return not all(_same_state(read(), held) for read, _, held in self._generators)

    def changed(self) -> bool:
        return any(map(_differs, self._places))

    def restore(self) -> None:
        for place in (*self._generators, *filter(_differs, self._places)):
            place.write(place.held)

    def ignore_plain_numbers(self) -> None:
        """Stop watching lists of data, which makes `changed` quick."""
        self._places = [p for p in self._places if not {*map(type, p.held)} <= {float, int}]

    def _look_into(self, thing: Any) -> Iterable[object]:
        """Watch `thing` if it can change, and give what it holds."""
        if isinstance(thing, (list, deque)):
            return self._watch(lambda: thing, lambda held: (thing.clear(), thing.extend(held)))
        if isinstance(thing, dict):
            keys = list(thing)
            return self._watch(thing.values, lambda v: (thing.clear(), thing.update(zip(keys, v))))
        if isinstance(thing, tuple):
            return thing
        if isinstance(thing, CellType):
            return self._watch(partial(_in_cell, thing), partial(_fill_cell, thing))
        if isinstance(thing, FunctionType):
            own = () if _is_library(thing.__module__) else self._watch_globals(thing)
            return [*own, thing.__closure__, thing.__defaults__]
        if isinstance(thing, MethodType):
            return thing.__self__, thing.__func__
        if isinstance(thing, partial):
            return thing.func, thing.args, thing.keywords
        if isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom):
            self._generator(thing.getstate, thing.setstate)
        elif bits := getattr(thing, "_bit_generator", None):  # NumPy's Generator and RandomState
            self._generator(lambda: bits.state, partial(setattr, bits, "state"))
        elif isinstance(thing, np.ndarray) and thing.dtype == object:
            return self._watch(lambda: thing.flat, partial(setattr, thing, "flat"))
        elif isinstance(thing, type):
            return () if _is_library(thing.__module__) else [*vars(thing).values(), thing.__bases__]
        elif _is_users(thing):
            return vars(thing), type(thing)
        return ()

    def _watch(self, read: Callable[[], Any], write: Callable[[Any], object]) -> list[object]:
        self._places.append(_Place(read, write, held := list(read())))
        return held

    def _watch_globals(self, function: FunctionType) -> list[object]:
        scope = function.__globals__
        names = [name for name in _names_in(function.__code__) if name in scope]
        return self._watch(
            lambda: [scope.get(name, _MISSING) for name in names],
            lambda held: scope.update(zip(names, held)),
        )

    def _generator(self, read: Callable[[], Any], write: Callable[[Any], object]) -> None:
        self._generators.append(_Place(read, write, read()))


def _differs(place: _Place) -> bool:
    now = place.read()
    return len(now) != len(place.held) or not all(map(is_, now, place.held))


def _same_state(a: Any, b: Any) -> bool:
    if isinstance(a, dict):
        return all(map(_same_state, a.values(), b.values()))
    if isinstance(a, tuple) and len(a) < 10:  # longer ones are flat, and == is quicker
        return all(map(_same_state, a, b))
    return np.array_equal(a, b) if isinstance(a, np.ndarray) else bool(a == b)


def _in_cell(cell: CellType) -> list[object]:
    try:
        return [cell.cell_contents]
    except ValueError:  # a variable that has not been assigned yet
        return []


def _fill_cell(cell: CellType, held: list[object]) -> None:
    if held:
        cell.cell_contents = held[0]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _is_users(thing: object) -> bool:
    """Whether to look at its attributes: a model from a library holds the user's state too."""
    if isinstance(thing, (ModuleType, Value)) or not hasattr(thing, "__dict__"):
        return False
    wanted = isinstance(thing, SimpleNamespace) or hasattr(type(thing), "parameters")
    return wanted or not _is_library(type(thing).__module__)


@cache
def _is_library(module: str | None) -> bool:
    package = (module or "").partition(".")[0]
    path = getattr(sys.modules.get(package), "__file__", None) or ""
    ours = package in ("autograd", "nn")
    return ours or package in sys.stdlib_module_names or "-packages" in path
