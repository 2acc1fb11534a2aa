"""Others' Markdown, LaTeX and code as HTML that can say nothing about how it looks.

The output has no link, image, script, style, colour or class of the author's choosing. Text that
takes too long to read is shown as it was written.
"""

from __future__ import annotations

import html
import re
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any
from xml.etree import ElementTree

import nh3
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import token as tokens
from pygments.lexers.python import PythonLexer

from mathstation.state.documents import CITATION

_LONGEST_FORMULA, _LONGEST_COLOURED = 4000, 30_000
_SECONDS, _SECONDS_PER_CHARACTER = 0.3, 5e-6
# With these, a short formula can double in size at each level.
_EXPANDING = re.compile(r"\\(def|newcommand|newenvironment|DeclareMathOperator|sideset)")
_BRACKETED = re.compile(r"\\\((.+?)\\\)|\\\[(.+?)\\\]", re.DOTALL)
_PRODUCT = re.compile(r"(?<=[\w)])\*\*?(?=[\w(])")
_RESPACED: dict[tuple[str, str | None], str] = {("mo", "|"): "mtext", ("mi", ":"): "mo"}
_CITED = re.compile(r"<cite>(\w+) ?#(\d+)</cite>")
_CODE_CLASSES = {
    tokens.Comment: "comment",
    tokens.Keyword: "keyword",
    tokens.Literal: "literal",
}
_TEXT_TAGS = (
    "p br hr em strong s code pre blockquote ul ol li h4 h5 cite table thead tbody tr th td"
)
_MATH_TAGS = (
    "math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover "
    "mtable mtr mtd mstyle mphantom"
)
_CLEANER = nh3.Cleaner(
    tags={*_TEXT_TAGS.split(), *_MATH_TAGS.split()},
    attributes={
        "*": set(),
        "ol": {"start"},
        "math": {"display"},
        "mi": {"mathvariant"},
        "mo": {"stretchy", "fence", "form", "accent", "movablelimits"},
        "mover": {"accent"},
        "mstyle": {"displaystyle"},
        "mtd": {"columnalign"},
    },
    tag_attribute_values={
        "mfrac": {"linethickness": {"0"}},
        "mspace": {"width": {"0.167em", "0.222em", "0.278em", "0.5em", "1em", "2em"}},
    },
)


class _TooSlow(Exception):
    pass


def _stopwatch(text: str) -> Callable[[], None]:
    """Counts this thread's own time, so a busy machine changes nothing."""
    deadline = time.thread_time() + _SECONDS + _SECONDS_PER_CHARACTER * len(text)

    def check() -> None:
        if time.thread_time() > deadline:
            raise _TooSlow

    return check


@lru_cache(4096)
def formula(latex: str, block: bool = False) -> Markup:
    """MathML, or the source if it cannot be converted."""
    source = Markup("<code>{}</code>").format(latex)
    if len(latex) > _LONGEST_FORMULA or _EXPANDING.search(latex):
        return source
    try:
        tree = convert_to_element(latex, display="block" if block else "inline")
        # The library's own writer unescapes everything, so `\text{<b>}` would become a tag.
        for element in tree.iter():
            element.text = element.text and html.unescape(element.text)
            if "fence" not in element.attrib:
                element.tag = _RESPACED.get((element.tag, element.text), element.tag)
        written = ElementTree.tostring(tree, "unicode", short_empty_elements=False)
        return Markup(_CLEANER.clean(written))
    except Exception:  # Its errors share no class, and bad input also raises Python's own.
        return source


def _watch(state: Any, *_: object) -> bool:
    state.env["check"]()
    return False


def _bracketed(state: StateInline, silent: bool) -> bool:
    r"""Models write `\(x\)` and `\[x\]` as often as dollars."""
    end = min(state.posMax, state.pos + _LONGEST_FORMULA)
    if not (found := _BRACKETED.match(state.src, state.pos, end)):
        return False
    if not silent:
        kind = "math_inline" if found[1] else "math_inline_double"
        state.push(kind, "math", 0).content = found[1] or found[2]
    state.pos = found.end()
    return True


def _product(state: StateInline, silent: bool) -> bool:
    """As emphasis, `2*p**3 + 7*p**2` would lose its operators."""
    if not (found := _PRODUCT.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _math(_: object, stream: Sequence[Token], index: int, options: object, env: Any) -> str:
    env["check"]()
    return str(formula(stream[index].content.strip(), stream[index].type != "math_inline"))


def _text(_: object, stream: Sequence[Token], index: int, options: object, env: object) -> str:
    return _with_citations(stream[index].content)


def _heading(_: object, stream: Sequence[Token], index: int, options: object, env: object) -> str:
    """Below the page's own headings."""
    token = stream[index]
    return f"<{'/' * (token.nesting < 0)}h{4 if token.tag <= 'h2' else 5}>"


def _with_citations(text: str) -> str:
    return CITATION.sub(r"<cite>\g<0></cite>", html.escape(text, quote=False))


def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"maxNesting": 20})
    parser.disable(["link", "image", "autolink", "reference"])
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, double_inline=True)
    parser.use(amsmath_plugin)
    parser.block.ruler.before("table", "watch", _watch, {"alt": ["paragraph", "blockquote"]})
    parser.inline.ruler.before("text", "watch", _watch)
    parser.inline.ruler.before("escape", "bracketed", _bracketed)
    parser.inline.ruler.before("emphasis", "product", _product)
    for name in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(name, _math)
    parser.add_render_rule("text", _text)
    parser.add_render_rule("heading_open", _heading)
    parser.add_render_rule("heading_close", _heading)
    return parser


_PARSER = _parser()


@lru_cache(512)
def _rendered(text: str, inline: bool) -> str:
    render = _PARSER.renderInline if inline else _PARSER.render
    try:
        return _CLEANER.clean(render(text, {"check": _stopwatch(text)}))
    except (_TooSlow, RecursionError):
        return _with_citations(text) if inline else f"<pre>{_with_citations(text)}</pre>"


def prose(
    text: str, link: Callable[[str, int], str | None], *, inline: bool = False, linked: bool = True
) -> Markup:
    """`link` gives the address of a citation such as ("Archive", 3), if it has one."""

    def with_link(found: re.Match[str]) -> str:
        target = linked and link(found[1].capitalize(), int(found[2][:18]))
        return f'<a href="{escape(target)}">{found[0]}</a>' if target else found[0]

    return Markup(_CITED.sub(with_link, _rendered(text, inline)))


@lru_cache(32)
def parts(text: str, size: int) -> list[str]:
    """Pieces of about this size, cut only between two blocks, so that each can be shown alone."""
    if len(text) <= size:
        return [text]
    text, blocks = re.sub(r"\r\n?", "\n", text), list[Token]()
    try:
        _PARSER.block.parse(text, _PARSER, {"check": _stopwatch(text)}, blocks)
    except (_TooSlow, RecursionError):
        return [text]
    offsets = [0, *(found.end() for found in re.finditer("\n", text))]
    cuts = [0]
    for start in (offsets[block.map[0]] for block in blocks if block.map and not block.level):
        if start - cuts[-1] >= size:
            cuts.append(start)
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]


@lru_cache(32)
def python(source: str) -> Markup:
    if len(source) > _LONGEST_COLOURED:
        return escape(source)
    check, pieces = _stopwatch(source), []
    try:
        for _, kind, text in PythonLexer().get_tokens_unprocessed(source):
            check()
            name = next((name for group, name in _CODE_CLASSES.items() if kind in group), None)
            pieces.append(Markup('<span class="{}">{}</span>').format(name, text) if name else text)
    except _TooSlow:
        return escape(source)
    return Markup().join(pieces)
