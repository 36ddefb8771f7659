"""Turn PDTB-3 annotations into CoNLL folders, and account for every line."""

import logging
from pathlib import Path

import msgspec

from gtsense.corpora import wsj
from gtsense.corpora.converted import RECORD, VERSION, Conversion, check_replaceable, files_in
from gtsense.corpora.importers import gum, pdtb_folder
from gtsense.corpora.importers.conll_folder import Document, write_folder
from gtsense.corpora.importers.pdtb import Losses
from gtsense.errors import GtsenseError
from gtsense.senses import ENGLISH, OWN
from gtsense.storage import whole_folder

UNSPLIT = ""

log = logging.getLogger(__name__)


def convert_gum(source: Path, target: Path, *, level_2: bool = False) -> Conversion:
    losses = Losses()
    with whole_folder(target, check_replaceable) as draft:
        return _write(draft, gum.read_parts(source, losses, level_2=level_2), losses, level_2)


def convert_pdtb(
    source: Path,
    raw: Path,
    target: Path,
    *,
    level_2: bool = False,
    split: str | None = None,
    encoding: str = "utf-8",
) -> Conversion:
    losses = Losses()
    with whole_folder(target, check_replaceable) as draft:
        documents = pdtb_folder.read_documents(
            source, raw, losses, ignore=target.resolve(), encoding=encoding, level_2=level_2
        )
        if split:
            return _write(draft, _by_section(documents, split, losses), losses, level_2)
        if documents and all(wsj.section_of(document.name) is not None for document in documents):
            log.info("These are WSJ sections: --split %s makes train, dev and test.", "|".join(wsj.SPLITS))
        return _write(draft, {UNSPLIT: documents}, losses, level_2)


def _by_section(documents: list[Document], split: str, losses: Losses) -> dict[str, list[Document]]:
    parts: dict[str, list[Document]] = {part: [] for part in wsj.SPLITS[split]}
    for document in documents:
        if part := wsj.part_of(document.name, split):
            parts[part].append(document)
        else:
            losses.lines[f"section outside the {split} split"] += [document.name] * len(document.annotations)
    return parts


def _write(folder: Path, parts: dict[str, list[Document]], losses: Losses, level_2: bool) -> Conversion:
    next_id = 1
    for part, documents in parts.items():
        if documents:
            next_id = write_folder(folder / part, documents, next_id)
    conversion = Conversion(
        VERSION,
        OWN if level_2 else ENGLISH.name,
        files_in(folder),
        {part: sum(len(document.annotations) for document in documents) for part, documents in parts.items()},
        dict(losses.lines),
        dict(losses.senses),
        dict(losses.files),
    )
    if next_id == 1:
        raise GtsenseError(f"No relation could be kept, so nothing was written.\n{conversion.text()}")
    (folder / RECORD).write_bytes(msgspec.json.format(msgspec.json.encode(conversion)))
    return conversion
