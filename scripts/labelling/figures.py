"""The corpus's size, the drift from batch to batch, and the agreement of two labellings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sklearn.metrics import cohen_kappa_score

from gtsense.core.senses import at_level
from labelling.batches import Passage, read_batch
from labelling.lines import Relation, Span

ENOUGH_OVERLAP = 0.7  # Dice, as `gtsense score` has it for partial matches
DRIFT_RATE, DRIFT_SENSES = 0.25, 0.2  # a batch beyond either is labelled again


def relations_of(passages: Iterable[Passage]) -> list[Relation]:
    return [it for passage in passages for it in passage.relations if it.type != "NoRel"]


def _senses(passages: Iterable[Passage]) -> Counter[str]:
    return Counter(at_level(it.sense[0], 2) for it in relations_of(passages))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = ([f"{it:,}" if isinstance(it, int) else str(it) for it in row] for row in rows)
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _size(passages: list[Passage]) -> list[int]:
    relations, every = len(relations_of(passages)), sum(len(it.relations) for it in passages)
    docs, words = len({it.doc for it in passages}), sum(it.words for it in passages)
    return [docs, words, relations, every - relations, sum(it.refused for it in passages)]


def size_tables(parts: dict[str, list[Passage]], by_genre: Sequence[str]) -> str:
    """In Markdown: each part, the genres of some, and each sense at level 2."""
    rows = []
    for part, passages in parts.items():
        rows.append([f"**{part}**", *_size(passages)])
        genres = defaultdict(list)
        for passage in passages if part in by_genre else ():
            genres[passage.genre].append(passage)
        rows += [[genre, *_size(its)] for genre, its in sorted(genres.items())]
    senses = _senses(it for passages in parts.values() for it in passages)
    sizes = _table(["part and genre", "documents", "words", "relations", "NoRel", "refused lines"], rows)
    return f"{sizes}\n\n{_table(['first sense', 'relations'], senses.most_common())}"


def drift(folder: Path) -> Iterator[str]:
    """A line for each batch: its relations per 1,000 words, and how far its senses' shares are from the whole's."""
    batches = {path.stem: read_batch(path) for path in sorted(folder.glob("*.jsonl"))}
    every = [passage for passages in batches.values() for passage in passages]

    def measures(passages: list[Passage]) -> tuple[float, dict[str, float]]:
        senses = _senses(passages)
        shares = {sense: count / senses.total() for sense, count in senses.items()}
        return 1000 * senses.total() / sum(it.words for it in passages), shares

    usual_rate, usual_shares = measures(every)
    for name, passages in batches.items():
        rate, shares = measures(passages)
        distance = sum(abs(shares.get(sense, 0) - share) for sense, share in usual_shares.items()) / 2
        drifts = abs(rate / usual_rate - 1) > DRIFT_RATE or distance > DRIFT_SENSES
        yield f"{name}: {rate:.0f} per 1,000 words, senses off by {distance:.2f}{' DRIFTS' * drifts}"


def _dice(first: list[Span], second: list[Span]) -> float:
    one, other = ({at for span in spans for at in range(*span)} for spans in (first, second))
    return 2 * len(one & other) / (len(one) + len(other))


def _matches(first: list[Relation], second: list[Relation]) -> Iterator[tuple[Relation, Relation]]:
    """One to one, the best overlap first. Of several with the same arguments, those with one connective pair up."""
    overlaps = [
        (min(_dice(a.arg1, b.arg1), _dice(a.arg2, b.arg2)), a.connective == b.connective, i, j)
        for i, a in enumerate(first)
        for j, b in enumerate(second)
    ]
    taken_first, taken_second = set(), set()
    for overlap, _, i, j in sorted(overlaps, reverse=True):
        if overlap >= ENOUGH_OVERLAP and i not in taken_first and j not in taken_second:
            taken_first.add(i)
            taken_second.add(j)
            yield first[i], second[j]


def agreement(first: list[Passage], second: list[Passage]) -> str:
    """In Markdown, over the passages that both have labelled."""
    others = {(it.doc, it.span): it for it in second}
    both = [
        (relations_of([it]), relations_of([others[it.doc, it.span]]))
        for it in first
        if (it.doc, it.span) in others
    ]
    counts = [sum(len(pair[side]) for pair in both) for side in (0, 1)]
    connectives = [
        {
            (number, *it.connective)
            for number, pair in enumerate(both)
            for it in pair[side]
            if it.type == "Explicit"
        }
        for side in (0, 1)
    ]
    matches = [match for pair in both for match in _matches(*pair)]
    exact = sum((a.arg1, a.arg2) == (b.arg1, b.arg2) for a, b in matches)
    rows = [
        ["relations in the two labellings", f"{counts[0]:,} and {counts[1]:,}"],
        [
            "explicit connectives, F1",
            f"{2 * len(connectives[0] & connectives[1]) / sum(map(len, connectives)):.2f}",
        ],
        ["both arguments exactly, F1", f"{2 * exact / sum(counts):.2f}"],
        ["both arguments by overlap, F1", f"{2 * len(matches) / sum(counts):.2f}"],
    ]
    for kind, explicit in (("Explicit", True), ("other", False)):
        senses = [
            [at_level(it.sense[0], 2) for it in match]
            for match in matches
            if (match[0].type == "Explicit") == explicit
        ]
        same, kappa = (
            sum(a == b for a, b in senses) / len(senses),
            cohen_kappa_score(*zip(*senses, strict=True)),
        )
        rows.append(
            [
                f"first sense at level 2, of {len(senses)} matched {kind} relations",
                f"{same:.2f} (kappa {kappa:.2f})",
            ]
        )
    return _table(["agreement on", ""], rows)
