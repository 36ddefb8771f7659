"""Which scheme a corpus has."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import product

from gtsense.core.errors import UsageError
from gtsense.core.senses.scheme import CONLL_SCHEMES, ENGLISH, OWN, PDTB3, SCHEME_NAMES, SCHEMES, Scheme
from gtsense.core.senses.spelling import Labelled, Spelling, fold

# How alike a misspelling and its sense are. PDTB-3's Temporal.Synchronous and Temporal.Synchrony fall just short.
LIKENESS = 0.9


def choose_scheme(
    relations: Sequence[Labelled],
    format: str,
    name: str | None = None,
    declared: str | None = None,
) -> Scheme:
    """The scheme that the user names, or that a conversion declares, or that format and labels call for.

    A few misspelt senses don't change a table's scheme: scoring skips them, and training refuses them.
    """
    name = name or declared
    if name in SCHEMES:
        return SCHEMES[name]
    if name and name != OWN:
        raise UsageError(f"--senses {name}: choose from {', '.join(SCHEME_NAMES)}.")
    if not name and format == "documents":
        return PDTB3
    labels = Counter(filter(None, (sense.strip() for relation in relations for sense in relation.senses)))
    spell = Spelling(*CONLL_SCHEMES.values()).known
    if not name and format == "conll":
        firsts = Counter(spell(relation.senses[0]) for relation in relations if relation.senses)
        if _follows(firsts, scheme := nearest_conll_scheme(firsts)):
            return scheme
    elif not name and format != "rels":
        senses = Counter(map(spell, labels.elements()))
        if _rows_follow(set(senses), ENGLISH) or _is_misspelt(senses, ENGLISH):
            return ENGLISH
    commonest_last = sorted(labels, key=lambda label: (labels[label], label))
    return own_scheme({fold(label): label for label in commonest_last}.values())


def schemes_of(labels: Counter[str]) -> list[Scheme]:
    """The schemes that have the most of these labels, at any level, if that is two thirds. Several may tie."""

    def known(scheme: Scheme) -> int:
        spell = Spelling(scheme).of
        return sum(count for label, count in labels.items() if scheme.expand(spell(label)))

    counts = {scheme: known(scheme) for scheme in SCHEMES.values()}
    most = max(counts.values())
    return [scheme for scheme, count in counts.items() if count == most and 3 * count >= 2 * labels.total()]


def translation(labels: Counter[str], targets: Sequence[Scheme]) -> dict[str, str | None]:
    """Each sense's counterpart, if the labels are of a finer scheme than the targets. Otherwise nothing."""
    sources = schemes_of(labels)
    if set(sources).isdisjoint(targets):
        for source, target in product(sources, targets):
            if source.maps_to(target):
                spell = Spelling(source).of
                return {
                    it: source.counterpart(spell(it), target) for it in labels if source.expand(spell(it))
                }
    return {}


def own_scheme(labels: Iterable[str]) -> Scheme:
    return Scheme(OWN, tuple(sorted(set(labels))))


def nearest_conll_scheme(labels: Counter[str]) -> Scheme:
    """The one that most labels belong to. Partial senses count, as two English ones are Chinese senses."""

    def fit(scheme: Scheme) -> tuple[int, int]:
        known = sum(count for label, count in labels.items() if scheme.expand(label))
        return known, sum(labels[sense] for sense in scheme.senses)

    return max(CONLL_SCHEMES.values(), key=fit)


def _rows_follow(labels: set[str], scheme: Scheme) -> bool:
    # Whoever labels rows just `Temporal`, with no full sense below it, means a label of their own.
    return all(labels.intersection(scheme.expand(label)) for label in labels)


def _is_misspelt(labels: Counter[str], scheme: Scheme) -> bool:
    """Whether a table's unknown labels are a minority that mostly resembles senses, and all else fits."""
    unknown = Counter({label: count for label, count in labels.items() if not scheme.expand(label)})
    if not 0 < 2 * unknown.total() < labels.total():
        return False
    known = labels.keys() - unknown.keys()
    senses = {fold(sense): sense for sense in (*scheme.senses, *known)}
    meant = {
        label: senses[close]
        for label in unknown
        for close in get_close_matches(fold(label), senses, 1, LIKENESS)
    }
    slips = 2 * sum(unknown[label] for label in meant) >= unknown.total()
    return slips and _rows_follow(known.union(meant.values()), scheme)


def _follows(labels: Counter[str], scheme: Scheme) -> bool:
    """A CoNLL file may hold a minority of unknown senses, which the official scorer skips."""
    known = [label for label in labels if scheme.expand(label)]
    full = [label for label in known if label in scheme.senses]
    # EntRel is a full sense, but stands as well beside the four top classes, which are a scheme of their own.
    top_classes = full != known and not any("." in label for label in known)
    return bool(full) and not top_classes and 2 * sum(labels[label] for label in known) >= labels.total()
