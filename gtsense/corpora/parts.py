"""Find a corpus's parts by their names, read them, and check their senses."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation
from gtsense.core.senses import OWN, PDTB3, Scheme, Spelling, listing
from gtsense.corpora.converted import declared_scheme
from gtsense.io.columns import ColumnNames, ColumnSpec
from gtsense.io.folders import CORPUS_FILES, relations_file
from gtsense.io.formats import TABLE_FORMATS
from gtsense.io.parses import Parses, parses_in
from gtsense.io.relations import numbered_relations, open_relations

PART_WORDS = {
    "train": ("train", "training"),
    "dev": ("dev", "devel", "development", "val", "valid", "validation"),
    "test": ("test", "testing"),
    "blind": ("blind",),
}
# A DISRPT folder also holds .conllu and .tok files with the same names.
DATA_FILE = re.compile(r".*\.(json|jsonl|ndjson|csv|tsv|parquet|pq|xlsx|ods|rels)(\.gz)?", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """The relations of one file, before their senses are checked."""

    source: str
    format: str
    relations: list[Relation]
    lines: Sequence[int]
    scheme: str | None = None  # where the folder declares one
    language: str = ""  # where the file's name does

    def restricted_to(self, scheme: Scheme, lacked: Counter[str]) -> "Part":
        """Drop the senses that the scheme lacks, counting them in `lacked`, and relations that have no other.

        Many corpora add senses to PDTB-3's. In the shared task's files an unknown sense stays, as an error.
        """
        if scheme.name == OWN or (scheme.name != PDTB3.name and self.format != "documents"):
            return self
        ours, theirs = Spelling(scheme), Spelling(PDTB3)

        def known(label: str) -> str | None:
            if scheme.expand(sense := ours.of(label)):
                return sense
            return PDTB3.counterpart(theirs.of(label), scheme) if PDTB3.expand(theirs.of(label)) else None

        relations, lines = [], []
        for relation, line in zip(self.relations, self.lines, strict=True):
            senses = {label: known(label) for label in relation.senses}
            lacked.update(ours.of(label) for label, sense in senses.items() if not sense)
            if any(senses.values()) or not senses:
                relations.append(replace(relation, senses=tuple(filter(None, senses.values()))))
                lines.append(line)
        if self.relations and not relations:
            raise GtsenseError(
                f"{self.source} has no sense of the scheme {scheme.name}, only such as "
                f"{self.relations[0].senses[0]!r}. Keep the data's labels with --senses own."
            )
        return Part(self.source, self.format, relations, lines, self.scheme, self.language)

    def labelled(self, name: str, scheme: Scheme) -> list[Relation]:
        """The relations with checked senses. Only test and blind may have relations without one."""
        learnt_from = name in ("train", "dev")
        if learnt_from and not self.relations:
            raise GtsenseError(f"{self.source} holds no relations. Give --data a file of labelled relations.")
        relations = []
        for relation, line in zip(map(Spelling(scheme).respell, self.relations), self.lines, strict=True):
            unit = "row" if self.format == "parquet" else "line"
            place = f"{self.source}, {unit} {line}" + (
                f" (ID {relation.id})" if self.format == "conll" else ""
            )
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
                    + " If another column has them, give --columns sense=NAME."
                    * (self.format in TABLE_FORMATS)
                )
        if not relations:
            log.info("The %s part has no senses, so it is not scored.", name)
        elif missing := len(self.relations) - len(relations):
            log.info("The %s part has no sense for %d of its relations, which are not scored.", name, missing)
        return relations


def within_scheme(parts: dict[str, Part], scheme: Scheme) -> dict[str, Part]:
    lacked: Counter[str] = Counter()
    kept = {name: part.restricted_to(scheme, lacked) for name, part in parts.items()}
    if lacked:
        log.warning(
            "Left out the senses that %s lacks: %s. Relations left out for having no other: %s. "
            "--senses own keeps them.",
            scheme.name,
            listing(lacked),
            f"{sum(len(parts[name].relations) - len(kept[name].relations) for name in parts):,}",
        )
    return kept


def read_parts(
    path: Path,
    encoding: str,
    language: str | None,
    columns: ColumnSpec = None,
    sheet: str | None = None,
    senses: str | None = None,
) -> dict[str, Part]:
    """Read each part by its name. A single file, CoNLL folder or documents corpus is the train part."""
    names = ColumnNames.of_pairs(columns, sheet=sheet)
    unlabelled = names._replace(optional=("sense",))
    return {
        part: _read(
            relations_file(place),
            encoding,
            language,
            names if part in ("train", "dev") else unlabelled,
            senses,
        )
        for part, place in find_parts(path).items()
    }


def find_parts(path: Path) -> dict[str, Path]:
    if not path.is_dir():
        return {"train": path}
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith((".", "~$")))
    data = [entry for entry in entries if entry.is_dir() or DATA_FILE.fullmatch(entry.name)]
    named = {part: [entry for entry in data if _part_of(entry.name) == part] for part in PART_WORDS}
    if not named["train"]:
        if any(path.glob("relations*.json*")) or any((path / it).exists() for it in CORPUS_FILES):
            return {"train": path}
        held = ", ".join(entry.name for entry in entries[:8]) + (", ..." if len(entries) > 8 else "")
        raise GtsenseError(
            f"{path} has no train part and no relations.json, relations.jsonl or relations.csv; "
            f"it holds {held or 'nothing'}. "
            "Put `train` in the name of a data file or folder there, or give --data the file itself."
        )
    for part, places in named.items():
        others = [it for it in places if it.suffix.lower() not in (".parquet", ".pq", ".xlsx", ".ods")]
        places[:] = others or places  # a copy in Parquet or a workbook may lie beside a part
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


def _read(file: Path, encoding: str, language: str | None, names: ColumnNames, senses: str | None) -> Part:
    relations, lines = [], []
    with open_relations(file, encoding=encoding, names=names, language=language, senses=senses) as source:
        for line, relation in numbered_relations(source):
            relations.append(relation)
            lines.append(line)
        format = source.reader.format
    if format == "conll" and (beside := parses_in(file.parent)):
        parses = Parses(beside)
        # One document at a time, so that its relations share one parse however the file is ordered.
        for index in sorted(range(len(relations)), key=lambda index: relations[index].doc):
            relations[index] = parses.attach(relations[index])
    return Part(str(file), format, relations, lines, declared_scheme(file), source.reader.language)
