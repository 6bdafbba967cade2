"""Whether the saved rows of one table are all that a change touches, and can be put back."""

from __future__ import annotations

from ssh_guard.actions.sql.changes import Change, Unsound
from ssh_guard.actions.sql.engines.base import Layout


def require_plain_table(table: str, layout: Layout) -> None:
    if layout.problem:
        raise Unsound(f"{table} {layout.problem}")
    if not layout.key:
        raise Unsound(f"{table} has no primary key")


def require_no_side_effects(table: str, layout: Layout, verbs: set[str], assigned: set[str]) -> None:
    if fired := sorted(layout.triggers & verbs):
        raise Unsound(f"{table} has a trigger on {fired[0].upper()}")
    changing = _changing(layout, assigned)
    for reference in layout.references:
        # SQLite names no column where the primary key is meant.
        columns = {reference.column.lower()} if reference.column else {column.name.lower() for column in layout.key}
        if ("delete" in verbs and reference.follows_delete) or (columns & changing and reference.follows_update):
            raise Unsound(f"the change cascades from {table} to {reference.table}")


def check_change(change: Change, layout: Layout, rows: int) -> bool:
    """Raises `Unsound`. Returns whether a restore must take updated rows out and insert them again."""
    table, verb = change.table.text, change.verb
    require_no_side_effects(table, layout, {verb}, change.assigned)
    changing = _changing(layout, change.assigned)
    columns = [column for column in layout.columns if column.name.lower() in changing]
    # Put back one at a time, a row could want a unique value that another still has.
    reinserts = any(column.is_key or column.is_fixed or (column.is_unique and rows > 1) for column in columns)
    if (verb == "insert" or moves_keys(change, layout)) and verb not in layout.returns:
        raise Unsound(f"this server does not tell which keys an {verb.upper()} gives its rows")
    if reinserts and layout.references:
        raise Unsound(f"it changes a key or a unique column of {table}, to which {layout.references[0].table} refers")
    if verb == "delete" and rows > 1 and layout.needs_parents_first:
        raise Unsound(f"the rows of {table} refer to each other, and could not go back in any order")
    if fired := sorted(layout.triggers & ({"insert", "delete"} if reinserts or verb != "update" else set())):
        raise Unsound(f"{table} has a trigger on {fired[0].upper()}, which a restore would fire")
    return reinserts


def moves_keys(change: Change, layout: Layout) -> bool:
    return any(column.name.lower() in _changing(layout, change.assigned) for column in layout.key)


def _changing(layout: Layout, assigned: set[str]) -> set[str]:
    """What is assigned, and what may follow from it."""
    following = {column.name.lower() for column in layout.columns if column.is_generated or column.is_stamped}
    if assigned & {"rowid", "oid", "_rowid_"}:  # SQLite's other names for an integer key.
        following |= {column.name.lower() for column in layout.key}
    return assigned and assigned | following
