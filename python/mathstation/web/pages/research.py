"""Experiments, with their code and output."""

from __future__ import annotations

from mathstation.state.database import Row
from mathstation.web.pages.view import Facts, View

_LISTED, _CHECKS = 40, 50


def listing(view: View, clause: str, *values: object) -> list[Row]:
    """The experiments that `clause` picks, newest first, each with its best valid certificate."""
    query = f"""SELECT e.id, agent, tick, title, state, track, value FROM experiments AS e
        LEFT JOIN checks ON checks.id = (
            SELECT id FROM checks WHERE experiment = e.id AND track NOT NULL
            ORDER BY track = ? DESC, rank DESC LIMIT 1)
        WHERE e.id IN (SELECT id FROM experiments {clause}) ORDER BY e.id DESC"""
    return view.db.rows(query, view.world.archive.main_track, *values)


def experiments(view: View) -> Facts:
    pager = view.here.pager(view.count("experiments"), _LISTED)
    return {"pager": pager, "experiments": listing(view, f"ORDER BY id DESC {pager.clause}")}


def experiment(view: View) -> Facts:
    row = view.item("experiments")
    checks = "SELECT * FROM checks WHERE experiment = ? ORDER BY rank DESC, id LIMIT ?"
    archived = "SELECT *, certificate AS sha256 FROM results WHERE experiment = ? ORDER BY id"
    results = view.db.rows(archived, row["id"])
    known = {result["sha256"] for result in results}
    # An export verifies only the archive again, so it shows no other verdict.
    others = view.db.rows(checks, row["id"], _CHECKS) if view.site.live else []
    return {
        "experiment": row,
        "results": results,
        "checks": [check for check in others if check["certificate"] not in known],
    }
