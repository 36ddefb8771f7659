"""Join the corpora of several `--data` into one."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from gtsense.core.errors import GtsenseError
from gtsense.core.senses import OWN, Scheme
from gtsense.core.storage import digest_of
from gtsense.corpora.corpus import Corpus
from gtsense.text.language_codes import MANY

PARTS = ("train", "dev", "test", "blind")


def within(member: str, doc: str) -> str:
    """A document's name in the joined corpus, since two corpora may use the same."""
    return doc and f"{member}/{doc}"


def join(corpora: Sequence[Corpus]) -> Corpus:
    if len(corpora) == 1:
        return corpora[0]
    if len({it.digest for it in corpora}) < len(corpora):
        raise GtsenseError("--data names the same corpus twice. Name each once.")
    members, seen = {}, Counter[str]()
    for corpus in corpora:
        seen[corpus.name] += 1
        members[corpus.name + f"-{seen[corpus.name]}" * (seen[corpus.name] > 1)] = corpus
    parts = {
        part: [
            replace(relation, doc=within(name, relation.doc), corpus=name)
            for name, corpus in members.items()
            for relation in corpus.parts.get(part, ())
        ]
        for part in PARTS
        if any(part in corpus.parts for corpus in corpora)
    }
    languages = {corpus.language for corpus in corpora}
    return Corpus(
        "+".join(members),
        _scheme(members),
        parts,
        {part: digest_of([corpus.digests.get(part) for corpus in corpora]) for part in parts},
        digest_of([(name, corpus.digest) for name, corpus in members.items()]),
        language=languages.pop() if len(languages) == 1 else MANY,
        members=members,
    )


def _scheme(members: dict[str, Corpus]) -> Scheme:
    first, *others = (corpus.scheme for corpus in members.values())
    if any(scheme.name != first.name for scheme in others):
        schemes = ", ".join(f"{name} has {corpus.scheme.name}" for name, corpus in members.items())
        raise GtsenseError(
            f"The corpora must fit one scheme of senses, but {schemes}. Name one with --senses: "
            "own keeps every label as it stands."
        )
    if first.name != OWN:
        return first
    return Scheme(OWN, tuple(sorted({sense for scheme in (first, *others) for sense in scheme.senses})))
