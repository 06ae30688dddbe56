"""Names for unlabelled nodes, from the variables that hold them in the caller's code."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

from ..value import Value

SHORT = 64  # a longer list is data, not a handful of things with names


def variable_names(root: Value) -> dict[Value, str]:
    """What the caller calls each Value: `x`, or failing that `w[0]` or `p['bias']`."""
    variables = _callers_variables()
    names: dict[Value, str] = {}
    for name, thing in variables.items():
        if issubclass(type(thing), Value):  # not isinstance, which would wake a lazy proxy
            names.setdefault(thing, name)
    order = list(variables)
    for name, thing in variables.items():
        items = list(_items(name, thing, levels=3))
        if len(items) > 1 and items[-2][0] not in names and (last := items[-1][0]) is not root:
            alias = names.get(last, "")
            if alias in variables and order.index(alias) > order.index(name):
                del names[last]  # `for wi in w` left its variable on the last item
        for node, path in items:
            names.setdefault(node, path)
    return names


def _callers_variables() -> dict[str, Any]:
    frame = inspect.currentframe()
    while frame and (
        str(frame.f_globals.get("__package__")).partition(".")[0] in ("autograd", "nn")
        and frame.f_globals.get("__file__") == frame.f_code.co_filename  # a doctest is a caller
    ):
        frame = frame.f_back
    variables: dict[str, Any] = {}
    for scope in (frame.f_locals, frame.f_globals) if frame else ():
        for name, thing in list(scope.items()):
            # IPython keeps every result in `_`, `_3` and `Out`.
            if str(name).isidentifier() and not name.startswith("_") and name != "Out":
                variables.setdefault(name, thing)
    return variables


def _items(path: str, thing: Any, levels: int) -> Iterator[tuple[Value, str]]:
    kind = type(thing)
    is_array = kind.__name__ == "ndarray" and thing.dtype == object and thing.ndim > 0
    if issubclass(kind, Value):
        yield thing, path
    elif levels and (is_array or issubclass(kind, (list, tuple, dict))) and len(thing) <= SHORT:
        for key, item in thing.items() if isinstance(thing, dict) else enumerate(thing):
            if type(item) not in (float, int):
                yield from _items(f"{path}[{key!r}]", item, levels - 1)
