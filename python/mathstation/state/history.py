"""Takes a run back to an earlier tick.

Triggers copy each row, as it was before a change, into a table `past_NAME`. So the past costs only
what has changed, and going back replays nothing, whatever version wrote it.
"""

from __future__ import annotations

from mathstation.state.database import Database

# These only grow, and each row has its tick.
_DATED = ("events", "orders", "dialogue", "chat", "papers", "journal")
_PLAYING = "(SELECT value + 1 FROM run WHERE key = 'tick')"
_TABLES = """SELECT name FROM sqlite_schema WHERE type = 'table'
    AND name NOT GLOB 'documents*' AND name NOT GLOB 'past_*' AND name NOT GLOB 'sqlite_*'"""


def _tracked(db: Database) -> dict[str, tuple[list[str], list[str]]]:
    """Each table's key and columns."""
    names = [name for (name,) in db.rows(_TABLES) if name not in _DATED]
    layouts = {name: db.rows("SELECT name, pk FROM pragma_table_info(?)", name) for name in names}
    return {
        table: ([name for name, in_key in layout if in_key], [name for name, _ in layout])
        for table, layout in layouts.items()
    }


def begin(db: Database) -> None:
    for table, (key, columns) in _tracked(db).items():
        db.execute(f"CREATE TABLE past_{table} (changed, existed, {', '.join(columns)})")
        for change, row, kept in (
            ("INSERT", "NEW", key),
            ("UPDATE", "OLD", columns),
            ("DELETE", "OLD", columns),
        ):
            values = ", ".join(f"{row}.{name}" for name in kept)
            db.execute(
                f"""CREATE TRIGGER past_{change}_{table} AFTER {change} ON {table}
                {f"WHEN {row}.key != 'tick'" if table == "run" else ""} BEGIN
                INSERT INTO past_{table} (changed, existed, {", ".join(kept)})
                VALUES ({_PLAYING}, {row == "OLD"}, {values}); END"""
            )


def count_spending_at(db: Database, tick: int) -> None:
    """Makes what has been spent since this tick ended a part of it."""
    db.execute("UPDATE past_ledger SET changed = ?1 WHERE changed > ?1", tick)


def rewind(db: Database, tick: int) -> None:
    """Leaves the run as it was when this tick had just ended. Only a copy should be given."""
    # The search index has triggers too, which must stay to keep it true.
    guards = db.rows(
        """SELECT name, sql FROM sqlite_schema
        WHERE type = 'trigger' AND (name GLOB 'past_*' OR name GLOB 'no_*')"""
    )
    with db.transaction():
        db.execute("PRAGMA defer_foreign_keys = ON")
        for name, _ in guards:
            db.execute(f'DROP TRIGGER "{name}"')
        for table in _DATED:
            db.execute(f"DELETE FROM {table} WHERE tick > ?", tick)
        for table, (key, columns) in _tracked(db).items():
            names, later = ", ".join(key), f"past_{table} WHERE changed > {tick:d}"
            db.execute(f"DELETE FROM {table} WHERE ({names}) IN (SELECT {names} FROM {later})")
            db.execute(
                f"""INSERT INTO {table} SELECT {", ".join(columns)} FROM past_{table}
                WHERE existed AND rowid IN (SELECT min(rowid) FROM {later} GROUP BY {names})"""
            )
            db.execute(f"DELETE FROM {later}")
        db.set("tick", tick)
        for _, statement in guards:
            db.execute(statement)
    db.execute("VACUUM")
