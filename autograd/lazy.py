"""Public names that are imported when first used, so that importing the package stays quick."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(package: str, homes: dict[str, str]) -> tuple[Callable[..., Any], ...]:
    """A `__getattr__` and a `__dir__` for `package`, given the module that holds each name."""
    namespace = vars(sys.modules[package])

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        namespace[name] = getattr(import_module(homes[name], package), name)
        return namespace[name]

    return find, lambda: sorted({*namespace, *homes})
