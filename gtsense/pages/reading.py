"""Parsed documents as one self-contained page in which to read and correct them, and as a notebook's output."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from math import isnan
from typing import Any, NamedTuple

from gtsense.core.found import FoundRelation
from gtsense.core.senses import Scheme, at_level, roles_of
from gtsense.pages import TEMPLATES
from gtsense.pages.legend import PLAIN_TYPES, class_looks, plain_names
from gtsense.pages.marks import marked_blocks

MOST_CHARACTERS = 3_000_000


class TableRelation(FoundRelation, frozen=True, gc=False):
    """A relation from a corpus's table. It may have several senses, and its confidence is NaN if it has none."""

    senses: tuple[str, ...] = ()


class Shown(NamedTuple):
    """A parsed document, as a page shows it."""

    name: str
    text: str
    relations: Sequence[FoundRelation]  # only their spans are read, not their text
    finished: bool = False  # its relations are known to be right


def reading_page(
    documents: Iterable[Shown],
    scheme: Scheme,
    source: str,
    *,
    parsed: bool = True,
    level: int | None = None,
    total: int | None = None,
    cut_short: bool = False,
) -> Iterator[str]:
    """The page, piece by piece. The caller keeps it within `MOST_CHARACTERS`, and says what that left out.

    `source` names the model that `parsed` the texts, or else the table. Senses are offered at that `level`.
    `total` is the number of documents in the job. `cut_short` says that the last one here is only its beginning.
    """
    return _page(
        list(documents), scheme, level, False, source=source, parsed=parsed, total=total, cut_short=cut_short
    )


def notebook_html(document: Shown, scheme: Scheme) -> str:
    """The page in a frame, which keeps its styles and the notebook's apart."""
    shown = document._replace(text=document.text[:MOST_CHARACTERS])
    cut_short = len(shown.text) < len(document.text)
    page = _page([shown], scheme, None, True, source="", parsed=True, total=None, cut_short=cut_short)
    return TEMPLATES.get_template("reading/notebook.html").render(document=document, page="".join(page))


def _page(
    documents: list[Shown], scheme: Scheme, level: int | None, framed: bool, **context: Any
) -> Iterator[str]:
    documents = [
        document._replace(relations=[it for it in document.relations if it.anchor < len(document.text)])
        for document in documents
    ]
    relations = [relation for document in documents for relation in document.relations]
    offered = (at_level(sense, level) for sense in scheme.senses if sense != "NoRel")
    senses = _numbered([*offered, *sorted({sense for it in relations for sense in _senses_of(it)})])
    looks = class_looks(senses)
    attributes = (
        f'class="look{looks[at_level(relation.sense, 1)]}" data-relation="{number}"'
        for number, relation in enumerate(relations)
    )
    blocks = [
        marked_blocks(it.text, it.relations, [next(attributes) for _ in it.relations]) for it in documents
    ]
    return TEMPLATES.get_template("reading/page.html").generate(
        documents=list(zip(documents, blocks, strict=True)),
        relations=len(relations),
        data=_data(documents, scheme, senses, looks) | {"editable": not framed},
        framed=framed,
        most_characters=MOST_CHARACTERS,
        **context,
    )


def _data(
    documents: list[Shown], scheme: Scheme, senses: dict[str, int], looks: dict[str, int]
) -> dict[str, Any]:
    """What data.js reads. The browser keeps corrections under the digest, so they never reach another job's page."""
    names, tops = plain_names(scheme), _numbered(looks)
    data = {
        "documents": [(it.name, it.finished) for it in documents],
        "relations": [
            (
                number,
                [senses[sense] for sense in _senses_of(it)],
                it.type,
                _percent(it),
                it.arg1_spans,
                it.connective_spans,
                it.arg2_spans,
            )
            for number, document in enumerate(documents)
            for it in document.relations
        ],
    }
    content = json.dumps([data, list(senses), [it.text for it in documents]])
    return data | {
        "digest": hashlib.sha256(content.encode()).hexdigest(),
        "types": PLAIN_TYPES,
        "classes": [{"name": name, "plain": names.get(name, ""), "look": looks[name]} for name in looks],
        "senses": [
            {
                "name": it,
                "plain": names.get(it, ""),
                "top": tops[at_level(it, 1)],
                "roles": roles_of(it, scheme),
            }
            for it in senses
        ],
    }


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


def _senses_of(relation: FoundRelation) -> tuple[str, ...]:
    return relation.senses if isinstance(relation, TableRelation) else (relation.sense,)


def _percent(relation: FoundRelation) -> int | None:
    """Rounded down, so that a filter at 90% keeps what `--min-confidence 0.9` would."""
    return None if isnan(relation.confidence) else int(round(100 * relation.confidence, 6))
