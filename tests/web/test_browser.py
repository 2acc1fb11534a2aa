"""The pages in Chromium."""

import json

import pytest
from playwright.sync_api import expect

import mathstation
from dashboards import MARKUP, Priced, of_size, served
from stations import act
from support import CERTIFICATES

STATEMENTS = {
    f"F_5^2 has a Kakeya set of {size} points: it holds a line in each of the 6 directions"
    for size in (17, 20, 22)
}
INSPECTION = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const isGreen = (colour) => {
    const [red, green, blue] = colour.match(/[\\d.]+/g).map(Number);
    return green > red + 8 && green > blue + 5;
  };
  const green = all(".prose *, .theirs *").filter((element) => {
    const style = getComputedStyle(element);
    return isGreen(style.color) || isGreen(style.backgroundColor);
  });
  return {
    links: all("a[href]").map((a) => new URL(a.getAttribute("href"), location).href),
    statements: all(".verified .statement").map((element) => element.textContent),
    faults: [
      window.broken && "a script ran",
      green.length && "prose is green",
      all("main :is(script, style, iframe, [style], img:not(.plot))").length && "an element",
      all(":is(.prose, .theirs, .unverified) :is(.verified, .seal)").length && "a false seal",
      document.documentElement.scrollWidth > innerWidth && "too wide",
      getComputedStyle(document.body).marginTop !== "0px" && "no style",
    ].filter(Boolean),
  };
}"""
expect.set_options(timeout=30_000)


def crawl(page, root, first):
    """Inspects every page that links lead to, in a narrow window. Returns their addresses."""
    page.set_viewport_size({"width": 360, "height": 700})
    waiting, seen = [root + first], set()
    while waiting:
        if (address := waiting.pop().partition("#")[0]) in seen or not address.endswith(".html"):
            continue
        seen.add(address)
        assert page.goto(address).ok
        found = page.evaluate(INSPECTION)
        assert found["faults"] == [], address
        assert set(found["statements"]) <= STATEMENTS
        assert [link for link in found["links"] if not link.startswith(root)] == []
        waiting += found["links"]
    assert [request for request in page.requests if not request.startswith(root)] == []
    return {address.removeprefix(root) for address in seen}


def test_every_page_of_a_run_full_of_markup(page, url):
    seen = crawl(page, url, "index.html")
    assert {"paper/2.html", "agent/2.html", "thread/2.html", "experiment/2.html"} <= seen
    page.goto(f"{url}paper/2.html")
    expect(page.locator("h1")).to_have_text(MARKUP[2])
    expect(page.locator(".verified")).to_have_count(1)


def test_every_page_of_its_export_from_files(page, run_directory, tmp_path):
    mathstation.export(run_directory, tmp_path)
    seen = crawl(page, f"{tmp_path.as_uri()}/", "index.html")
    assert seen == {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.html")}


def test_every_page_of_a_regression(page, fit_directory):
    with served(fit_directory) as url:
        assert {"trajectories.html", "law/4.html"} <= crawl(page, url, "index.html")
        page.goto(url)
        expect(page.locator(".law mfrac")).to_be_visible()
        for chart in ("Pareto front", "Fit", "Residuals by t"):
            expect(page.get_by_role("group", name=chart, exact=True)).to_be_visible()
        page.goto(f"{url}trajectories.html")
        expect(page.locator("figcaption")).to_contain_text("restart 1, branch 2")


def test_a_paper_has_mathematics_a_plot_and_links(page, url):
    page.goto(f"{url}paper/3.html")
    top, bottom = (page.locator("math[display=block] mfrac > *").nth(n) for n in (0, 1))
    assert top.bounding_box()["y"] < bottom.bounding_box()["y"]
    expect(page.locator(".plot")).not_to_have_js_property("naturalWidth", 0)
    page.locator(".prose").get_by_role("link", name="Archive #1").click()
    expect(page.locator(".statement")).to_contain_text("22 points")


def test_a_page_follows_the_run_and_keeps_what_is_open(page, own_run):
    with served(own_run) as url:
        page.goto(f"{url}agent/1.html")
        page.get_by_text("Tick 10 · what Ash I was shown").click()
        plan = {("Ash", 11): [act("speak", text="Something new")]}
        models = [Priced("lab/alpha-2", plan), Priced("lab/beta-1.5", plan)]
        with mathstation.Station.open(own_run, models=models) as station:
            station.run(11)
        expect(page.locator(".action")).to_contain_text(["Something new"])
        expect(page.locator("details[open] summary")).to_be_focused()
        expect(page.locator("details[open] summary")).to_contain_text("Tick 10")
        followed = page.locator("main").text_content()
        page.reload()
        assert page.locator("main").text_content() == followed


def test_dropped_certificates_get_their_verdicts(page, url):
    contents = {
        "good.json": (CERTIFICATES / "kissing604.json").read_bytes(),
        "bad.json": json.dumps(of_size(16)).encode(),
        MARKUP[1]: json.dumps({"format": 1, "kind": MARKUP[1]}).encode(),
    }
    page.goto(f"{url}check.html")
    chosen = [{"name": n, "mimeType": "text/plain", "buffer": b} for n, b in contents.items()]
    page.set_input_files("[type=file]", chosen)
    expect(page.locator(".verified .statement")).to_contain_text("K(11) >= 604")
    expect(page.locator(".refused .caveat")).to_have_text(["invalid", "malformed"])
    assert page.evaluate(INSPECTION)["faults"] == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_until_it_is_switched(page, url, scheme):
    def is_dark():
        return page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/) < 99")

    page.emulate_media(color_scheme=scheme)
    page.goto(url)
    assert is_dark() == (scheme == "dark")
    page.get_by_role("button", name="Light / dark").press("Enter")
    page.goto(f"{url}archive.html")
    assert is_dark() != (scheme == "dark")


def test_the_keyboard_is_enough(page, url):
    page.goto(url)
    page.keyboard.press("/")
    page.keyboard.type("tangent\n")
    expect(page.locator("h1")).to_have_text("Search")
    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("Parabolas")


def test_a_page_on_another_port_can_neither_read_nor_post(browser, url, fit_directory):
    """Even if it has learned the token."""
    attempt = """async (url) => {
      const read = await fetch(url).then((reply) => reply.text(), () => "refused");
      await fetch(`${url}check`, {method: "POST", mode: "no-cors", body: new FormData()})
        .catch(() => null);
      return read;
    }"""
    with served(fit_directory) as other, browser.new_context(bypass_csp=True) as context:
        page, statuses = context.new_page(), []
        session = context.new_cdp_session(page)
        page.goto(other)
        session.send("Network.enable")
        session.on("Network.responseReceivedExtraInfo", lambda e: statuses.append(e["statusCode"]))
        assert page.evaluate(attempt, url) == "refused"
        for _ in range(600):
            if statuses.count(403) < 2:
                page.wait_for_timeout(50)
        assert statuses.count(403) == 2
