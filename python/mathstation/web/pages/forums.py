"""What agents have written to each other. None of it is verified."""

from __future__ import annotations

from mathstation.state import documents
from mathstation.web.addresses import Missing
from mathstation.web.pages.view import Facts, View

ROOMS = {
    "public": "Public Memory",
    "question": "Questions",
    "mail": "Mail",
    "private": "Private Memory",
}
_THREADS, _POSTS, _REMARKS, _HITS = 30, 10, 40, 30
_PAGE_CHARACTERS = 20_000


def forum(view: View) -> Facts:
    """A deleted thread keeps its place, so that the index alone finds a page."""
    room, source = view.here.name, "threads WHERE room = ?"
    pager = view.here.pager(view.count(source, room), _THREADS)
    newest = f"SELECT id FROM {source} ORDER BY latest_post DESC {pager.clause}"
    query = f"""SELECT * FROM threads WHERE id IN ({newest}) AND state != 'deleted'
        ORDER BY latest_post DESC"""
    return {"pager": pager, "room": ROOMS[room], "threads": view.db.rows(query, room)}


def thread(view: View) -> Facts:
    row, source = view.item("threads"), "posts WHERE thread = ? AND NOT deleted"
    if row["state"] == "deleted":
        raise Missing
    total, usual = view.db.rows(f"SELECT count(*), avg(length(content)) FROM {source}", row["id"])[
        0
    ]
    pager = view.here.pager(total, min(_POSTS, 1 + int(_PAGE_CHARACTERS / (usual or 1))))
    parties = "SELECT agent FROM marks WHERE thread = ? AND member"
    return {
        "pager": pager,
        "thread": row,
        "room": ROOMS[row["room"]],
        "posts": view.db.rows(f"SELECT * FROM {source} ORDER BY number {pager.clause}", row["id"]),
        "parties": view.db.rows(parties, row["id"]) if row["room"] == "mail" else [],
    }


def common(view: View) -> Facts:
    pager = view.here.pager(view.count("chat"), _REMARKS)
    remarks = view.db.rows(f"SELECT * FROM chat ORDER BY id DESC {pager.clause}")
    return {"pager": pager, "remarks": remarks}


def search(view: View) -> Facts:
    audiences = ("archive", "evals", "public", "question")
    return {"words": view.words, "hits": documents.search(view.db, view.words, audiences, _HITS)}
