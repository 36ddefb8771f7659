"""Turn annotated passages into the finder's training examples: a tag for each word, and each anchor's arguments."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gtsense.core.relation import Relation, Span
from gtsense.model.features.usual_senses import usual_senses
from gtsense.model.finder.arguments import FIRST, LAST, possible
from gtsense.model.finder.finder import (
    ALTLEX,
    EDGE,
    EXPLICIT,
    IMPLICIT,
    INSIDE,
    LIKELY_EDGE,
    OUTSIDE,
    SECOND_PART,
    word_sizes,
)
from gtsense.model.finder.units import openings, unit_windows
from gtsense.text.passages import Passage
from gtsense.text.words import SENTENCE
from gtsense.training.finder.data import EncodedPassage
from gtsense.training.marks import Marks

CROP_WORDS = 200
STRAY_CUTS = 0.015  # random extra unit boundaries, so that an unlikely boundary doesn't reveal a gold edge
ANCHOR, MARKED, ARG1, ARG2 = 0, 1, slice(2, 4), slice(4, 6)


class Example(NamedTuple):
    """A passage with its features and its gold tags and links."""

    passage: Passage
    features: np.ndarray
    encoded: np.ndarray | None
    lettered: np.ndarray
    opening: np.ndarray
    tags: np.ndarray  # words by tags, 0 or 1
    links: np.ndarray  # a row each: anchor, whether it is a connective, each argument's first and last word
    edges: np.ndarray  # each word's probability of an edge, as the tagger last predicted it
    known: np.ndarray  # for each word, whether the gold tells of an edge there, and of an implicit anchor
    mark: np.ndarray  # of its corpus
    relations: Sequence[Relation] = ()  # one for each link
    subwords: Sequence[list[int]] = ()  # of each word, where the encoder learns too


def is_real(relation: Relation) -> bool:
    return relation.type != "NoRel" and relation.senses != ("NoRel",)


def gold_examples(
    sources: Iterable[EncodedPassage], features: Callable[[Passage], np.ndarray], marks: Marks
) -> list[Example]:
    examples, partial = list[Example](), defaultdict[str, list[Example]](list)
    for source in sources:
        first = source.document.relations[0]
        example = gold_example(source, features(source.passage), marks.of(first))
        (partial[first.corpus] if first.corpus in marks.partial else examples).append(example)
    return examples + [it for group in partial.values() for it in _partly_known(group)]


def _partly_known(examples: Sequence[Example]) -> Iterator[Example]:
    """What a corpus of one class of senses leaves unmarked is unknown, not absent.

    The exception is a word that anchors that class elsewhere in the corpus without being a connective, like `over`
    in `a strike over pay`. Where it is unmarked, it is a look-alike.
    """
    anchoring = {
        one.passage.forms[at].lower()
        for one in examples
        for at in np.flatnonzero(one.tags[:, [ALTLEX, IMPLICIT]].any(axis=1)).tolist()
    } - usual_senses().keys()
    for one in examples:
        look_alike, tags = (
            np.array([form.lower() in anchoring for form in one.passage.forms]),
            one.tags.copy(),
        )
        tags[:, OUTSIDE] *= look_alike
        yield one._replace(tags=tags, known=one.known & (look_alike[:, None] | (tags[:, EDGE:] > 0)))


def gold_example(source: EncodedPassage, features: np.ndarray, mark: np.ndarray) -> Example:
    document, passage, encoded = source
    lettered = word_sizes(passage) > 0
    following = np.r_[np.flatnonzero(lettered), len(lettered)]

    def words(span: Span, every: bool = False) -> list[int]:
        return [at for at in passage.within(getattr(span, "extents", ())) if every or lettered[at]]

    def after(word: int) -> int:
        return following[np.searchsorted(following, word, "right")]

    tags, links, linked = np.zeros((len(lettered) + 1, IMPLICIT + 1), np.float32), [], []
    for relation in document.relations:
        arg1, arg2 = words(relation.arg1), words(relation.arg2)
        connective = words(relation.connective) or words(relation.connective, every=True)
        for before, at in zip([None, *connective], connective, strict=False):
            first = ALTLEX if relation.type == "AltLex" else EXPLICIT
            role = first if before is None else INSIDE if after(before) == at else SECOND_PART
            tags[at, :EDGE] = np.arange(EDGE) == role
        if not (arg1 and arg2):
            continue
        if not connective and arg2[0] < arg1[0]:
            arg1, arg2 = arg2, arg1
        # A connective at an argument's edge is in its unit.
        runs: list[int] = []
        for argument, other in ((arg2, arg1), (arg1, arg2)):
            first, last = argument[0], argument[-1]
            taken = range(runs[0], runs[1] + 1) if runs else other
            for at in reversed(connective):
                first = at if after(at) == first and at not in taken else first
            for at in connective:
                last = at if after(last) == at and at not in taken else last
            runs += [first, last]
            tags[[first, after(last)], EDGE] = 1
        if is_real(relation):
            tags[arg2[0], IMPLICIT] += not connective
            links.append([(connective or arg2)[0], bool(connective), *runs[2:], *runs[:2]])
            linked.append(relation)
    tags = np.minimum(tags[:-1], 1)
    tags[:, 0] = 1 - tags[:, 1:EDGE].sum(axis=1)
    opening, rows = openings(lettered, np.array(passage.gaps)), np.array(links, int).reshape(-1, 6)
    edges, known = np.zeros(len(tags), np.float32), np.stack([lettered, lettered], axis=1)
    return Example(passage, features, encoded, lettered, opening, tags, rows, edges, known, mark, linked)


class Crop(NamedTuple):
    example: Example
    words: slice


def crops(examples: Sequence[Example], random: np.random.Generator) -> Iterator[Crop]:
    """Cut the passages into runs of whole sentences, at other places in each epoch. Context words are left out."""
    for one in examples:
        (first, last), room = one.passage.own, int(random.integers(CROP_WORDS // 4, CROP_WORDS))
        starts = np.r_[np.flatnonzero(np.array(one.passage.gaps[:last]) >= SENTENCE), last]
        while first < last:
            later = starts[starts > first]
            end = later[max(np.searchsorted(later, first + room, "right") - 1, 0)]
            yield Crop(one, slice(first, end))
            first, room = end, CROP_WORDS


def batch_inputs(group: Sequence[Crop], random: np.random.Generator) -> dict[str, np.ndarray]:
    """Pad the crops into one batch. Links refer to words by their index in the flattened batch."""
    lengths = np.array([crop.words.stop - crop.words.start for crop in group], np.int32)
    width = lengths.max()

    def padded(name: str) -> np.ndarray:
        like = getattr(group[0].example, name)
        values = np.zeros((len(group), width, *like.shape[1:]), like.dtype)
        for row, crop in enumerate(group):
            values[row, : lengths[row]] = getattr(crop.example, name)[crop.words]
        return values

    names = ["features", "tags", "known", *["encoded"] * (group[0].example.encoded is not None)]
    parts = [_links(crop, row * width, random) for row, crop in enumerate(group)]
    links = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    marks = np.stack([crop.example.mark for crop in group])
    return {name: padded(name) for name in names} | {"words": lengths, "corpora": marks} | links


def relations_in(group: Sequence[Crop]) -> list[Relation]:
    """The gold relation of each row of the batch's `links`."""
    return [crop.example.relations[at] for crop in group for at in _inside(crop)]


def _inside(crop: Crop) -> np.ndarray:
    """The numbers of the links that lie wholly in the crop."""
    places = crop.example.links[:, [ANCHOR, 2, 3, 4, 5]]
    return np.flatnonzero(((places >= crop.words.start) & (places < crop.words.stop)).all(axis=1))


def _links(crop: Crop, offset: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    one, words = crop
    links = one.links[_inside(crop)]
    placed = (links + (offset - words.start) * (np.arange(6) != MARKED)).astype(np.int32)
    if not (offset or len(links)):  # the LSTM's gradient over an empty batch is whatever its memory held
        links = np.array([[words.start, True, -1, -1, -1, -1]])
    marked, links = links[:, MARKED] > 0, links - words.start
    stray = random.random(words.stop - words.start) < STRAY_CUTS
    likely = np.maximum(one.tags[words, EDGE:].max(axis=1), one.edges[words]) > LIKELY_EDGE
    cuts = (likely | stray) & one.lettered[words] | (one.tags[words, EDGE] == 1)
    cuts[0] |= not one.opening[words].any()
    around = unit_windows(cuts, one.opening[words], links[:, ANCHOR], marked)
    allowed, right = np.stack(possible(around, marked), axis=1), []
    for argument in (ARG1, ARG2):
        first, last = links[:, argument].T[:, :, None]
        closes = (around.firsts <= last) & (last < around.ends)
        right.append((around.firsts == first)[:, FIRST] & closes[:, LAST])
    inputs = around.inputs()
    for name in ("firsts", "lasts", "anchors"):
        inputs[name] += offset
    return inputs | {"allowed": allowed, "right": np.stack(right, axis=1) & allowed, "links": placed}
