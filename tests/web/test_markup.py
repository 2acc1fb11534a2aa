"""Whatever an agent writes stays text or mathematics."""

from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from latex2mathml import commands

from dashboards import MARKUP
from mathstation.web import markup

FORBIDDEN_TAGS = {"a", "div", "span", "img", "script", "style", "iframe", "svg", "b", "h1", "h2"}
HARMLESS = {"display", "mathvariant", "stretchy", "fence", "form", "accent", "movablelimits"}
HARMLESS |= {"displaystyle", "columnalign", "linethickness", "start"}


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(str(markup.prose(source, lambda kind, id: None)))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= set(attributes)

    def handle_data(self, data):
        self.text += data


def assert_inert(source):
    parsed = Parsed(source)
    assert FORBIDDEN_TAGS.isdisjoint(parsed.tags)
    for name, value in parsed.attributes:
        assert name in HARMLESS or (name == "width" and 0 < float(value.removesuffix("em")) <= 2)


@pytest.mark.parametrize("source", MARKUP)
def test_markup_is_inert(source):
    assert_inert(source)


@given(st.lists(st.sampled_from([*MARKUP, *"$`*_\n{}<>|&#", "$$", r"\(", r"\)", r"\text{"])))
def test_so_is_any_mixture(pieces):
    assert_inert("".join(pieces))


@pytest.mark.parametrize("source", ["$a<b$", r"\(a<b\)", "x \\[\na<b\n\\] y", "$$\na<b\n$$"])
def test_each_delimiter_gives_mathematics(source):
    parsed = Parsed(source)
    assert "math" in parsed.tags
    assert "a<b" in parsed.text


@pytest.mark.parametrize(
    "source", ["2*p**3 + 7*p**2", "(a + b)*c*(d)", "$5 or $6", "[a](b)", "<b>x</b>", "x_1 + y_1"]
)
def test_plain_text_loses_nothing(source):
    assert Parsed(source).text.strip() == source


def test_emphasis_still_works():
    assert Parsed("**a** and *b*").tags == ["p", "strong", "em"]


def test_only_a_citation_with_a_page_is_a_link():
    link = {("Archive", 1): "paper/1.html"}.get
    text = markup.prose("archive #1, Eval #2, `Archive #1`", lambda *cited: link(cited))
    assert text.count("<a ") == 1
    assert '<a href="paper/1.html"><cite>archive #1' in text


@pytest.mark.parametrize(
    "latex", [r"\frac{", "{" * 3000, r"\def\a{\a\a}\a", r"\newcommand{\a}{\a\a}\a", "x" * 5000]
)
def test_a_formula_that_cannot_be_converted_shows_its_source(latex):
    assert markup.formula(latex) == f"<code>{latex}</code>"


def test_no_command_doubles_a_formula_at_each_level():
    names = [name for name in vars(commands).values() if isinstance(name, str)]
    assert len(names) > 100
    for name in names:
        for shape in ("{}{{@}}{{x}}{{x}}", "{}{{x}}{{@}}{{x}}", "{}{{_1}}{{_2}}{{@}}"):
            latex = "q"
            for _ in range(6):
                latex = shape.format(name).replace("@", latex)
            assert markup.formula(latex).count(">q<") <= 1, latex


def test_a_long_text_is_cut_only_between_blocks():
    blocks = [
        "Words.\n\n",
        "```\na\n\nb\n```\n\n",
        "$$\nx\n\n+ y\n$$\n\n",
        "- a\n\n- b\n\n",
        "End.",
    ]
    assert markup.parts("".join(blocks), 1) == blocks
    assert markup.parts("".join(blocks).replace("\n", "\r\n"), 1) == blocks


def test_text_that_takes_too_long_is_shown_as_written(monkeypatch):
    monkeypatch.setattr(markup, "_SECONDS", -1)
    assert markup.prose("*<slow>*", lambda *_: None) == "<pre>*&lt;slow&gt;*</pre>"
    assert markup.python("if slow < 1: pass") == "if slow &lt; 1: pass"
