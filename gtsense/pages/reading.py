"""Parsed documents as one self-contained page, and as a notebook's output."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from gtsense.core.found import FoundRelation
from gtsense.core.senses import Scheme, at_level
from gtsense.pages import TEMPLATES
from gtsense.pages.legend import plain_names, top_classes
from gtsense.pages.marks import marked_blocks

MOST_CHARACTERS = 3_000_000
MOST_CLASSES = 12  # of the legend; the list of senses has them all


class Shown(NamedTuple):
    """A parsed document, as a page shows it."""

    name: str
    text: str
    relations: Sequence[FoundRelation]  # only their spans are read, not their text


def reading_page(
    documents: Iterable[Shown],
    scheme: Scheme,
    model: str,
    *,
    total: int | None = None,
    cut_short: bool = False,
) -> Iterator[str]:
    """The page, piece by piece. The caller keeps it within `MOST_CHARACTERS`, and says what that left out.

    `total` is the number of documents in the job. `cut_short` says that the last one here is only its beginning.
    """
    return _page(list(documents), scheme, model=model, total=total, cut_short=cut_short, framed=False)


def notebook_html(document: Shown, scheme: Scheme) -> str:
    """The page in a frame, which keeps its styles and the notebook's apart."""
    shown = document._replace(text=document.text[:MOST_CHARACTERS])
    cut_short = len(shown.text) < len(document.text)
    page = _page([shown], scheme, model="", total=None, cut_short=cut_short, framed=True)
    return TEMPLATES.get_template("reading/notebook.html").render(document=document, page="".join(page))


def _page(documents: list[Shown], scheme: Scheme, **context: Any) -> Iterator[str]:
    documents = [
        document._replace(relations=[it for it in document.relations if it.anchor < len(document.text)])
        for document in documents
    ]
    relations = [relation for document in documents for relation in document.relations]
    classes = top_classes(Counter(relation.sense for relation in relations), scheme)
    senses = _numbered(sense for top in classes.values() for sense in top.senses)
    types = _numbered(sorted({relation.type for relation in relations}))
    names, tops = plain_names(scheme), _numbered(classes)
    commonest = sorted(classes, key=lambda name: -classes[name].senses.total())[:MOST_CLASSES]
    attributes = (
        f'class="look{classes[at_level(relation.sense, 1)].look}" data-relation="{number}"'
        for number, relation in enumerate(relations)
    )
    blocks = [
        marked_blocks(it.text, it.relations, [next(attributes) for _ in it.relations]) for it in documents
    ]
    data = {
        "senses": [(sense, names.get(sense, ""), tops[at_level(sense, 1)]) for sense in senses],
        "types": list(types),
        "relations": [
            (
                senses[it.sense],
                types[it.type],
                _percent(it),
                it.arg1_spans,
                it.connective_spans,
                it.arg2_spans,
            )
            for it in relations
        ],
    }
    template = TEMPLATES.get_template("reading/page.html")
    return template.generate(
        documents=list(zip(documents, blocks, strict=True)),
        relations=len(relations),
        classes=classes.values(),
        commonest=commonest,
        senses=senses,
        types=types,
        names=names,
        data=data,
        most_characters=MOST_CHARACTERS,
        **context,
    )


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


def _percent(relation: FoundRelation) -> int:
    """Rounded down, so that a filter at 90% keeps what `--min-confidence 0.9` would."""
    return int(round(100 * relation.confidence, 6))
