"""Choose a corpus's sense scheme, and spell every label as the scheme does."""

import logging
from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from gtsense.corpora.parts import Part
from gtsense.errors import GtsenseError, UsageError
from gtsense.relation import Relation
from gtsense.senses import CONLL_SCHEMES, ENGLISH, OWN, Scheme, conll_scheme_of, fold, own_scheme

log = logging.getLogger(__name__)


def choose_scheme(parts: list[Part], name: str | None) -> Scheme:
    """The scheme of that name, or the one that the format and labels of train and dev call for."""
    counts = Counter(sense.strip() for part in parts for each in part.relations for sense in each.senses)
    del counts[""]
    name = name or parts[0].scheme
    if name in CONLL_SCHEMES:
        return CONLL_SCHEMES[name]
    if name not in (None, OWN):
        raise UsageError(f"--senses {name}: choose from {', '.join([*CONLL_SCHEMES, OWN])}.")
    if name is None and parts[0].format == "conll":
        spelling = {key: sense for each in CONLL_SCHEMES.values() for key, sense in _spelling(each).items()}
        return conll_scheme_of(spelling.get(fold(label), label) for label in counts.elements())
    if name is None and parts[0].format != "rels" and _are_english_senses(counts):
        return ENGLISH
    commonest_last = sorted(counts, key=lambda label: (counts[label], label))
    return own_scheme({fold(label): label for label in commonest_last}.values())


def labelled(name: str, part: Part, scheme: Scheme) -> list[Relation]:
    """The part's relations with checked senses. Only test and blind may have relations without one."""
    learnt_from = name in ("train", "dev")
    if learnt_from and not part.relations:
        raise GtsenseError(f"{part.source} holds no relations. Give --data a file of labelled relations.")
    spelling = _spelling(scheme)
    relations = []
    for index, relation in enumerate(part.relations):
        labels = [label.strip() for label in relation.senses if label.strip()]
        for label in labels:
            if scheme.conll and fold(label) not in spelling:
                raise GtsenseError(
                    f"{part.place(index)}: unknown sense {label!r}. The scheme {scheme.name} has "
                    f"{', '.join(scheme.senses)}. Correct it, or keep the data's labels with --senses own."
                )
        senses = tuple(dict.fromkeys(spelling.setdefault(fold(label), label) for label in labels))
        if senses:
            relations.append(replace(relation, senses=senses))
        elif learnt_from:
            field = {"conll": "Sense", "rels": "label"}.get(part.format, "sense")
            raise GtsenseError(
                f"{part.place(index)}: `{field}` is missing or empty. "
                "Training needs a sense for every relation: add it, or remove the relation."
            )
    if not relations:
        log.info("The %s part has no senses, so it is not scored.", name)
    elif missing := len(part.relations) - len(relations):
        log.info("The %s part has no sense for %d of its relations, which are not scored.", name, missing)
    return relations


def _spelling(scheme: Scheme) -> dict[str, str]:
    """Every label that the scheme allows, partial senses too, by its key."""
    labels = list(scheme.senses)
    if scheme.conll:
        labels += [sense.rsplit(".", cut)[0] for sense in scheme.senses for cut in (1, 2)]
    return {fold(label): label for label in labels}


def _are_english_senses(labels: Iterable[str]) -> bool:
    """A partial sense counts only beside a full one below it: who labels just `Temporal` wants that back."""
    spelling = _spelling(ENGLISH)
    senses = {spelling.get(fold(label), label) for label in labels}
    return all(senses.intersection(ENGLISH.expand(sense)) for sense in senses)
