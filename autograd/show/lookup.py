"""Finding a node by the name that a user typed."""

from __future__ import annotations

import difflib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from .records import Record


class Lookup:
    """The records by name. Where several share one, `z` matches them all and `z#1` just one."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._exact: dict[str, list[Record]] = defaultdict(list)
        self._loose: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            for spelling in {record.name, record.given_name or record.name}:
                self._exact[spelling].append(record)
                self._loose[_loosely(spelling)].append(record)

    def matches(self, name: str) -> list[Record]:
        loose = _loosely(name)
        bare = loose[1:-1] if loose.startswith("(") and loose.endswith(")") else loose
        return self._exact.get(name) or self._loose.get(loose) or self._loose.get(bare, [])

    def find(self, name: str) -> Record:
        found = self.matches(name)
        if len(found) > 1:
            raise ValueError(
                f"{name!r:.60} is ambiguous, as {len(found)} nodes have that name: label them "
                f"apart, or write {' or '.join(repr(record.name) for record in found[:3])}"
            )
        if not found:
            folded = {known.casefold(): known for known in self._exact}
            nearest = difflib.get_close_matches(name.strip().casefold()[:60], folded, cutoff=0)
            raise ValueError(
                f"no node is named {name!r:.60}; the nearest names are "
                + ", ".join(repr(folded[known]) for known in nearest)
            )
        return found[0]


def _loosely(name: str) -> str:
    """The same for `W₅`, `W5` and `W 5`."""
    return "".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").split())
