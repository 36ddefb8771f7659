"""Find a corpus's parts by their names, read them, and check their senses."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gtsense.corpora.converted import declared_scheme
from gtsense.errors import GtsenseError
from gtsense.formats import input_file, numbered_relations, open_source
from gtsense.formats.parses import Parses, parses_in
from gtsense.relation import Relation
from gtsense.senses import OWN, Scheme, Spelling

PART_WORDS = {
    "train": ("train", "training"),
    "dev": ("dev", "devel", "development", "val", "valid", "validation"),
    "test": ("test", "testing"),
    "blind": ("blind",),
}
# A DISRPT folder also holds .conllu and .tok files with the same names.
DATA_FILE = re.compile(r".*\.(json|jsonl|ndjson|csv|tsv|rels)(\.gz)?", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """The relations of one file, before their senses are checked."""

    source: str
    format: str
    relations: list[Relation]
    lines: Sequence[int]
    scheme: str | None = None  # where the folder declares one

    def labelled(self, name: str, scheme: Scheme) -> list[Relation]:
        """The relations with checked senses. Only test and blind may have relations without one."""
        learnt_from = name in ("train", "dev")
        if learnt_from and not self.relations:
            raise GtsenseError(f"{self.source} holds no relations. Give --data a file of labelled relations.")
        relations = []
        for relation, line in zip(map(Spelling(scheme).respell, self.relations), self.lines, strict=True):
            place = f"{self.source}, line {line}" + (f" (ID {relation.id})" if self.format == "conll" else "")
            for label in relation.senses:
                if scheme.name != OWN and not scheme.expand(label):
                    raise GtsenseError(
                        f"{place}: unknown sense {label!r}. The scheme {scheme.name} has "
                        f"{', '.join(scheme.senses)}. Correct it, or keep the data's labels with --senses own."
                    )
            if relation.senses:
                relations.append(relation)
            elif learnt_from:
                field = {"conll": "Sense", "rels": "label"}.get(self.format, "sense")
                raise GtsenseError(
                    f"{place}: `{field}` is missing or empty. "
                    "Training needs a sense for every relation: add it, or remove the relation."
                )
        if not relations:
            log.info("The %s part has no senses, so it is not scored.", name)
        elif missing := len(self.relations) - len(relations):
            log.info("The %s part has no sense for %d of its relations, which are not scored.", name, missing)
        return relations


def read_parts(path: Path, encoding: str) -> dict[str, Part]:
    """Always a train part: a single file or CoNLL folder is that."""
    return {part: _read(input_file(place), encoding) for part, place in find_parts(path).items()}


def find_parts(path: Path) -> dict[str, Path]:
    if not path.is_dir():
        return {"train": path}
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith((".", "~$")))
    data = [entry for entry in entries if entry.is_dir() or DATA_FILE.fullmatch(entry.name)]
    named = {part: [entry for entry in data if _part_of(entry.name) == part] for part in PART_WORDS}
    if not named["train"]:
        if any(path.glob("relations*.json*")):
            return {"train": path}
        held = ", ".join(entry.name for entry in entries[:8]) + (", ..." if len(entries) > 8 else "")
        raise GtsenseError(
            f"{path} has no train part and no relations.json; it holds {held or 'nothing'}. "
            "Put `train` in the name of a data file or CoNLL folder there, or give --data the file itself."
        )
    for part, places in named.items():
        if len(places) > 1:
            raise GtsenseError(
                f"{path}: {' and '.join(place.name for place in places)} could each be the {part} part. "
                "Move or rename all but one."
            )
    parts = {part: places[0] for part, places in named.items() if places}
    if any(place.name != part for part, place in parts.items()):
        log.info("Parts: %s.", ", ".join(f"{part} is {place.name}" for part, place in parts.items()))
    return parts


def _part_of(name: str) -> str | None:
    words = re.findall(r"[a-z]+", name.lower())
    if "parses" in words:
        return None
    parts = [part for word in words for part, known in PART_WORDS.items() if word in known]
    if parts[-2:] == ["blind", "test"]:  # the shared task's own name for it
        return "blind"
    return parts[-1] if parts else None


def _read(file: Path, encoding: str) -> Part:
    relations, lines = [], []
    with open_source(file, encoding=encoding) as source:
        for line, relation in numbered_relations(source):
            relations.append(relation)
            lines.append(line)
        format = source.codec.format
    if format == "conll" and (beside := parses_in(file.parent)):
        parses = Parses(beside)
        # One document at a time, so that its relations share one parse however the file is ordered.
        for index in sorted(range(len(relations)), key=lambda index: relations[index].doc):
            relations[index] = parses.attach(relations[index])
    return Part(str(file), format, relations, lines, declared_scheme(file))
