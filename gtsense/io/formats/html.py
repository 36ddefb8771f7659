"""A saved web page's article, without its scripts, menus and footers. Nothing is fetched."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from gtsense.core.libraries import naming_missing_libraries
from gtsense.io.files import InputFile
from gtsense.io.formats.plain import RAISED, Content, paragraphs, whole_text

_CHARSET = re.compile(rb"""<meta\b[^>]{0,200}?charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_NO_ARTICLE = (
    "//script|//noscript|//style|//template|//nav|//footer|//pre[code]|//*[@hidden]|//del|//rt"
    "|//sup[.//a]|//a[sup][not(text())]"  # the marks of footnotes
)
_WITHIN_A_SENTENCE = (
    "//p[text()[normalize-space()]]//*[self::time or self::span][not(@style or @aria-hidden)]"
)
_CONTINUED = "//div[p][@class = preceding-sibling::*[1][self::div]/@class]"
_BLOCKS = ("p", "head", "item", "list", "quote", "cell", "row", "table", "div")  # as trafilatura names them
_BREAK = "\0"


def read(file: InputFile) -> Iterator[Content]:
    with naming_missing_libraries(), warnings.catch_warnings(action="ignore"):  # of a proxy library's absence
        import lxml.html
        import trafilatura

    if declared := _CHARSET.search(file.first_bytes()):
        file.heed_encoding(declared[1].decode())
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    page = lxml.etree.fromstring(whole_text(file).encode() or b" ", parser)
    article = None
    if page is not None:
        for element in page.xpath(_NO_ARTICLE):
            if element is not page:
                element.drop_tree()
        for element in page.iter("sup"):
            element.text = (element.text or "").translate(RAISED)
        for element in page.xpath(_WITHIN_A_SENTENCE):  # trafilatura would drop some for their tag or class
            element.drop_tag()
        for element in page.xpath(_CONTINUED)[::-1]:  # of those, it would read only the first
            element.getprevious().extend([*element])
        options = trafilatura.settings.Extractor(output_format="python", comments=False, recall=True)
        # Below this size it would give up, and run all the paragraphs together.
        options.min_extracted_size = min(options.min_extracted_size, len(page.text_content().strip()) // 4)
        article = trafilatura.bare_extraction(page, options=options)
    yield Content(paragraphs("".join(_pieces(article.body)).split(_BREAK)) if article else "")  # type: ignore[union-attr]


def _pieces(body: Any) -> Iterator[str]:
    from lxml.etree import iterwalk

    for event, element in iterwalk(body, ("start", "end")):
        yield _BREAK if element.tag in _BLOCKS else "\n" * (element.tag == "lb" and event == "start")
        yield re.sub(r"[\r\n]", " ", (element.text if event == "start" else element.tail) or "")
