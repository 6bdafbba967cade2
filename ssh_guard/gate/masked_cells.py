"""Masking a table. Each cell is masked alone, so that masking cannot damage the table around it."""

from __future__ import annotations

import re

from ssh_guard.gate import masking
from ssh_guard.gate.masking import MARKER
from ssh_guard.gate.masking.names import CERTAIN, HARMLESS, secrecy

Rows = list[list[str | None]]

_NAME = re.compile(r"[\w.-]{1,80}", re.ASCII)
_SWITCHES = ("t", "f", "0", "1", "true", "false")


def mask_cells(columns: list[str], rows: Rows) -> int:
    """In place; returns how many cells changed. A cell goes by its column's name, and by the cell before it."""
    count = 0
    labels: list[str | None] = [None] * len(rows)
    for index, column in enumerate(columns):
        cells = [row[index] for row in rows]
        # One search of a whole column is much cheaper than one of each cell, and mostly finds nothing.
        is_suspect = masking.has_secret("\n".join(filter(None, cells)))
        level = _secrecy(column)
        is_value = "val" in column.lower() or column.lower() == "setting" or len(columns) == 2
        for row, cell, label in zip(rows, cells, labels, strict=True):
            if not cell:
                continue
            if level == CERTAIN and cell not in _SWITCHES:
                row[index] = MARKER
            elif is_suspect and (masked := masking.redact(cell)) != cell:
                row[index] = masked
            elif (level and _is_secret(column, cell)) or (is_value and label and _is_secret(label, cell)):
                row[index] = MARKER
            count += row[index] != cell
        labels = cells
    return count


def _secrecy(name: str) -> int:
    return secrecy(name.encode()) if _NAME.fullmatch(name) else HARMLESS


def _is_secret(name: str, cell: str) -> bool:
    return _secrecy(name) != HARMLESS and masking.has_secret(f"{name}={cell}")
