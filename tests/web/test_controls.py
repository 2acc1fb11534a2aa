"""The operator's forms, in Chromium and without."""

import json

import pytest
from playwright.sync_api import expect

import mathstation
from dashboards import fetch, of_size, post, served
from stations import PLANE, contents, query

expect.set_options(timeout=60_000)


def press(page, form, button, outcome):
    page.locator(form).get_by_role("button", name=button).click()
    expect(page.locator(f"{form} output")).to_contain_text(outcome)


def test_a_run_is_resumed_watched_and_paused(page, tmp_path):
    quick = {"population": 1, "searchers": {"first_seconds": 0.05}}
    with mathstation.Station("kakeya", PLANE, directory=tmp_path, **quick) as station:
        with served(tmp_path) as url:
            page.goto(f"{url}controls.html")
            page.locator("#message textarea").fill("Half written")
            page.get_by_label("Play to tick").fill("1000000")
            try:
                press(page, "#resume", "Resume", "Playing to tick 1000000")
                expect(page.locator(".eyebrow .tag")).to_have_text("playing")
                expect(page.locator(".eyebrow")).not_to_contain_text("Tick 0 ")
                assert "playing already" in post(f"{url}controls/resume").text
                page.get_by_role("button", name="Pause").click()
                expect(page.locator(".eyebrow .tag")).to_have_text("paused")
            finally:
                station.operator.pause()
            expect(page.locator("#message textarea")).to_have_value("Half written")
        assert station.status().paused == "the operator asked for it"


def test_the_forms_reach_the_run(page, own_run):
    with served(own_run) as url:
        page.goto(f"{url}controls.html")
        page.locator("#message select").select_option("Birch I")
        page.locator("#message textarea").fill("One\n<b>two</b>")
        press(page, "#message", "Send", "Told Birch I: One <b>two</b>")
        page.get_by_label("Dollars").fill("7.5")
        page.get_by_label("Models").fill("lab/alpha-2, searcher")
        press(page, "#change", "Change", "Changed: budget, models")
        page.locator("#statement textarea").fill("Try cubes.")
        press(page, "#statement", "Replace", "Changed: statement")
        data = json.dumps(of_size(18)).encode()
        page.get_by_label("Certificates").set_input_files(
            {"name": "a.json", "mimeType": "text/plain", "buffer": data}
        )
        press(page, "#add", "Add", "Added Archive #4")
        page.get_by_label("Text, in Markdown").fill("A conjecture.")
        press(page, "#add", "Add", "to Public Memory")
        page.get_by_label("Your answer").fill("You may.")
        page.get_by_role("button", name="Answer").click()
        expect(page.locator("#request-1")).to_contain_text("You answered: You may.")
        page.once("dialog", lambda dialog: dialog.accept())
        page.locator("#dismiss select").select_option("Cedar I")
        press(page, "#dismiss", "Dismiss", "Dismissed Cedar I")
        page.get_by_label("New folder").fill("other")
        page.get_by_label("From tick").fill("6")
        press(page, "#fork", "Fork", "Forked at tick 6")
        for name in ("paper/4", "experiment/4", "public", "models", "citations", "agents", "index"):
            assert fetch(f"{url}{name}.html").status == 200
    [(told,)] = query(own_run, "SELECT text FROM announcements WHERE topic = 'operator 1'")
    assert told.endswith(":\nOne\n<b>two</b>")
    with mathstation.Station.open(own_run) as station:
        assert (station.settings.budget.usd, station.settings.statement) == (7.5, "Try cubes.")
    assert query(own_run.parent / "other", "SELECT count(*) FROM papers") == [(1,)]


@pytest.mark.parametrize(
    ("control", "fields", "cause"),
    [
        ("message", {"text": "Hello", "to": "Nobody"}, "no living agent"),
        ("message", {}, "text"),
        ("answer", {"request": "x", "text": "Yes"}, "whole number"),
        ("change", {}, "what is to change"),
        ("change", {"usd": "nan"}, "budget.usd"),
        ("add", {"certificates": [json.dumps(of_size(16)).encode()]}, "nothing was added"),
        ("fork", {"name": "../out"}, "name is up to 60"),
        ("fork", {"name": "run"}, "exists already"),
        ("fork", {"name": "other", "tick": 99}, "has ticks 0 to 10"),
        ("resume", {"ticks": 3}, "at tick 10 already"),
        ("resume", {"ticks": 10**12}, "stopped at once"),
    ],
)
def test_a_bad_order_names_its_cause_and_changes_nothing(own_run, control, fields, cause):
    before = contents(own_run)
    with served(own_run) as url:
        reply = post(f"{url}controls/{control}", **fields)
    assert (reply.status, cause in reply.text) == (400, True), reply.text
    assert contents(own_run) == before
    assert list(own_run.parent.iterdir()) == [own_run]


def test_a_seats_turns_are_not_listed_as_orders(tmp_path):
    with mathstation.Station("kakeya", PLANE, directory=tmp_path, population=1) as station:
        station.seat("Ada").act()
    with served(tmp_path) as url:
        page = fetch(f"{url}controls.html").text
    assert "Ada has taken a seat" in page
    assert "Played." not in page
