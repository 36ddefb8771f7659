"""Turn PDTB-3 annotations into CoNLL folders or a documents corpus, and account for every line."""

import logging
from pathlib import Path

import msgspec

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.outputs import record_output
from gtsense.core.senses import ENGLISH, OWN, PDTB3
from gtsense.core.storage import whole_folder
from gtsense.corpora import wsj
from gtsense.corpora.converted import (
    CONVERSION,
    RECORD,
    VERSION,
    Conversion,
    check_conversion_folder,
    files_in,
)
from gtsense.corpora.importers import conll_folder, documents_folder, gum, pdtb_folder
from gtsense.corpora.importers.annotations import AnnotatedText
from gtsense.corpora.importers.pdtb_senses import LEVEL_2

UNSPLIT = ""
SENSES = {"conll": (ENGLISH.name, LEVEL_2), "documents": (PDTB3.name, OWN)}  # by form, the default first

log = logging.getLogger(__name__)


def convert(
    source: Path,
    target: Path,
    raw: Path | None = None,
    *,
    to: str = "conll",
    senses: str | None = None,
    split: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    force: bool = False,
) -> Conversion:
    """`source` holds pipe files whose texts lie in `raw`. Without `raw`, it is the GUM repository."""
    senses = senses or SENSES[to][0]
    if senses not in SENSES[to]:
        raise UsageError(f"--to {to} takes --senses {' or '.join(SENSES[to])}, not {senses}.")
    conversion = Conversion(VERSION, OWN if senses == LEVEL_2 else senses)
    with whole_folder(target, lambda it: check_conversion_folder(it, force)) as draft:
        if raw is None:
            parts = gum.read_parts(source, conversion, senses, natural=to == "documents")
        else:
            documents = pdtb_folder.read_documents(
                source, raw, conversion, senses, target.resolve(), encoding
            )
            if to == "conll":
                documents = [pdtb_folder.tokenised(document, language) for document in documents]
            parts = _by_section(documents, split, conversion)
        next_id = 1
        for part, documents in parts.items():
            conversion.kept[part] = sum(len(document.annotations) for document in documents)
            if documents and to == "conll":
                conll_folder.write_folder(draft / part, documents, next_id)
            elif documents:
                documents_folder.write_folder(draft / part, documents)
            next_id += conversion.kept[part]
        if next_id == 1:
            raise GtsenseError(f"No relation could be kept, so nothing was written.\n{conversion.text()}")
        conversion.files = files_in(draft)
        (draft / RECORD).write_bytes(msgspec.json.format(msgspec.json.encode(conversion)))
    record_output(target, CONVERSION)
    return conversion


def _by_section(
    documents: list[AnnotatedText], split: str | None, conversion: Conversion
) -> dict[str, list[AnnotatedText]]:
    sections = [wsj.section_of(document.name) for document in documents]
    if not split:
        if documents and None not in sections:
            log.info("These are WSJ sections: --split %s makes train, dev and test.", "|".join(wsj.SPLITS))
        return {UNSPLIT: documents}
    parts: dict[str, list[AnnotatedText]] = {part: [] for part in wsj.SPLITS[split]}
    part_of = {section: part for part, held in wsj.SPLITS[split].items() for section in held}
    for document, section in zip(documents, sections, strict=True):
        if section is None:
            raise GtsenseError(
                f"--split needs documents named like wsj_0201, but one is {document.name}. Omit --split."
            )
        if section in part_of:
            parts[part_of[section]].append(document)
        else:
            places = [document.name] * len(document.annotations)
            conversion.lines_left_out[f"section outside the {split} split"] += places
    return parts
