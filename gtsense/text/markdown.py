"""Find the parts of a Markdown document that are no prose."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from html import unescape

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.html_blocks import block_names
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_inline import StateInline
from markdown_it.utils import EnvType

from gtsense.text.prose import Omission

Rule = Callable[[StateInline, bool], bool]

# Each line of it is a key with its value, or else empty, indented, an item, a comment or a TOML section.
_SETTING = r"[\w\"'. -]++[:=].*+\n|(?:[-#\[\] \t].*+|\r)?\n"
_FRONT_MATTER = re.compile(
    rf"\ufeff?(---|\+\+\+)\s*\n(?=#|[\w\"' -]+[:=])(?>{_SETTING})+?(?:\1|\.\.\.)[ \t\r]*$", re.M
)
_LINE_END = re.compile(r"\r\n?|\n")
_UNSHOWN_HTML = re.compile(r"\s*<(?:script|style|pre|textarea)\b", re.I)
_TAG_NAME = re.compile(r"</?(\w*)")
_INLINE_MARKUP = re.compile(r"[\[<`\\&*_~]")
# Quoting, footnote marks, raised numbers, check boxes, alerts, hard line breaks, and what ends a heading
_OTHER_MARKUP = re.compile(
    r"^[ \t]*+(?:> ?)++|\[\^[\w-]++\](?:(?<=\n.{4}):)?|<sup>[\d,–\[\] -]++</sup>|(?<=[-*+] )\[[ xX]\] "
    r"|\[![A-Z]++\]|\\(?=\r?$)| (?:#++|\{#[\w-]++\})(?=\r?$)",
    re.M,
)
_BOLD_LINE = re.compile(r"^\*\*(?=[^*\n]++\*\*:?[ \t\r]*+$)", re.M)
_RULES: dict[str, Rule] = {
    "autolink": rules_inline.autolink,
    "backticks": rules_inline.backtick,
    "emphasis": rules_inline.emphasis.tokenize,
    "entity": rules_inline.entity,
    "escape": rules_inline.escape,
    "html_inline": rules_inline.html_inline,
    "image": rules_inline.image,
    "link": rules_inline.link,
    "strikethrough": rules_inline.strikethrough.tokenize,
}


def markup(text: str) -> Iterator[Omission]:
    """Front matter, code blocks, reference definitions, images, HTML, and the marks around links and emphasis.

    The marks that begin headings and list items stay, since paragraphs are found by them.
    """
    body = front.end() if (front := _FRONT_MATTER.match(text)) else 0
    yield Omission(0, body)
    lines = [body, *(it.end() for it in _LINE_END.finditer(text, body)), len(text)]
    env: EnvType = {}
    for block in _parser().parse(text[body:], env):
        begin, end = (lines[line] for line in block.map or (0, 0))
        unshown = block.type == "html_block" and _UNSHOWN_HTML.match(block.content)
        if unshown or block.type in ("code_block", "fence", "definition"):
            yield Omission(begin, end, "\n\n")
        elif block.type in ("inline", "html_block"):
            yield from (Omission(*it.span(), "# ") for it in _BOLD_LINE.finditer(text, begin, end))
            yield from (Omission(*it.span()) for it in _OTHER_MARKUP.finditer(text, begin, end))
            if _INLINE_MARKUP.search(text, begin, end):
                for first, last, replacement in _inline(text[begin:end].replace("\r", " "), env):
                    yield Omission(begin + first, begin + last, replacement)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"inline_definitions": True}).enable("strikethrough")
    parser.disable(["inline", "fragments_join"])
    for name, rule in _RULES.items():
        parser.inline.ruler.at(name, _recording(name, rule))
    return parser


def _recording(name: str, rule: Rule) -> Rule:
    """markdown-it keeps no places within a block, so each rule is made to note what it has matched."""

    def recording(state: StateInline, silent: bool) -> bool:
        begin, count = state.pos, len(state.tokens) + bool(state.pending)
        matched = rule(state, silent)
        if matched and not silent:
            state.env["matches"].append((name, state, begin, state.pos, state.tokens[count:]))
        return matched

    return recording


def _inline(source: str, env: EnvType) -> Iterator[Omission]:
    env["matches"], parser = [], _parser()
    parser.inline.parse(source, parser, env, [])
    for name, state, begin, end, tokens in env["matches"]:
        if (
            state.src is not source or not tokens
        ):  # an image's description, or marks that stand for themselves
            continue
        if name in ("emphasis", "strikethrough"):
            if any(token.type != "text" for token in tokens):
                yield Omission(begin, end)
        elif name == "link":
            yield from (Omission(begin, begin + 1), Omission(parseLinkLabel(state, begin), end))
        elif name in ("autolink", "backticks"):
            size = len(tokens[0].markup) if name == "backticks" else 1
            yield from (Omission(begin, begin + size), Omission(end - size, end))
        elif name == "escape":
            if not source[begin + 1].isalnum():
                yield Omission(begin, begin + 1)
        elif name == "entity":
            if not (
                character := unescape(source[begin:end])
            ).isalnum():  # spans must hold an argument's letters
                yield Omission(begin, end, character)
        else:
            tag = found[1].lower() if (found := _TAG_NAME.match(source, begin)) else ""
            yield Omission(begin, end, "\n\n" if tag in block_names else " " if tag == "br" else "")
