"""What audit() found, as records and as a printed table."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch

from ..ascend.cann import AI_CORE, RELEASES

OURS = "torch_ascend_ops"


class Row(NamedTuple):
    """The calls of one operator in one dtype that would run in the same places."""

    operator: str
    dtype: torch.dtype
    calls: int
    without: str  # where they would run without accelerate()
    within: str  # and within it
    line: str  # the user's first file:line


class Findings:
    """Where a program's calls would run on one chip. Print it for a table."""

    def __init__(self, soc: str, rows: Mapping[Any, Row]) -> None:
        self._soc, self._rows = soc, rows

    @property
    def rows(self) -> list[Row]:
        """The records, in the order of their first calls."""
        return [*self._rows.values()]

    @property
    def problems(self) -> list[Row]:
        """The rows that would not run on the AI cores even within accelerate()."""
        return [row for row in self.rows if row.within not in (OURS, AI_CORE)]

    def __str__(self) -> str:
        problems = self.problems
        lines = [("operator", "dtype", "calls", "without accelerate()", "within", "first call")]
        for row in problems + [row for row in self.rows if row not in problems]:
            dtype = str(row.dtype).removeprefix("torch.")
            lines.append((row.operator, dtype, str(row.calls), row.without, row.within, row.line))
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        count = f"{len(problems) or 'no'} problem{'s' * (len(problems) != 1)}"
        note = f"These facts were read from the sources of {RELEASES}. They were not run on a chip."
        return "\n".join([f"{self._soc}: {count}{', listed first' * bool(problems)}", *table, note])

    __repr__ = __str__
