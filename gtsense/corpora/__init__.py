"""What `--data` names: the sample, GDTB, a folder of parts, or one file."""

import hashlib
import logging
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation, Unmarked
from gtsense.core.senses import PDTB3, choose_scheme
from gtsense.corpora.corpus import SAMPLE, Corpus
from gtsense.text.language_codes import ENGLISH, code_of

if TYPE_CHECKING:
    from gtsense.io.columns import ColumnSpec
    from gtsense.text.connective_tables import ConnectiveTables

GDTB = "gdtb"
_SPANS = ("arg1", "arg2", "connective")

log = logging.getLogger(__name__)


def load_corpus(
    data: str,
    *,
    senses: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    assumed: str = ENGLISH,
    detect: bool = True,
    connective_tables: "ConnectiveTables | None" = None,
    columns: "ColumnSpec" = None,
    sheet: str | None = None,
    needs_test: bool = False,
) -> Corpus:
    """Read a corpus whole, with its parses. `senses` names the scheme; by default the data decide.

    Without `language`, it has the one that the data name or, with `detect`, are surely in; else the `assumed` one.
    With `needs_test`, a corpus without a test part gives up some of train for one, if that is large enough.
    """
    # `gtsense --help` imports this package, so the readers wait until they are needed.
    from gtsense.corpora.language import with_language
    from gtsense.corpora.parts import Part, read_parts, within_scheme
    from gtsense.corpora.splitting import can_spare_test, hold_out
    from gtsense.text.connective_tables import ConnectiveTables

    if data in (SAMPLE, GDTB) and Path(data).exists():
        log.info("--data %s is the corpus of that name. For your own, write --data ./%s.", data, data)
    name, named = data, ENGLISH if data in (SAMPLE, GDTB) else language and code_of(language)
    if data == SAMPLE:
        from gtsense.corpora.sample import sample_parts

        found = {
            part: Part(SAMPLE, "conll", relations, range(1, len(relations) + 1))
            for part, relations in sample_parts().items()
        }
    elif data == GDTB:
        from gtsense.corpora.gdtb import gdtb_folder

        encoding = "utf-8"
        found = read_parts(gdtb_folder("documents" if senses == PDTB3.name else "conll"), encoding, named)
    else:
        path = Path(data).expanduser()
        if not data or not path.exists():
            raise GtsenseError(f"{data!r} doesn't exist. --data takes {SAMPLE}, {GDTB}, a folder or a file.")
        found = read_parts(path, encoding, named, columns, sheet, senses)
        name = path.resolve().name
        if name in (SAMPLE, GDTB):
            name = f"own-{name}"

    first = found["train"]
    learnt_from = first.relations + (found["dev"].relations if "dev" in found else [])
    scheme = choose_scheme(learnt_from, first.format, senses, first.scheme)
    tables = connective_tables or ConnectiveTables.load()
    language, found = with_language(within_scheme(found, scheme), scheme, named, assumed, tables, detect)
    parts = {part: labelled for part, read in found.items() if (labelled := read.labelled(part, scheme))}
    if "dev" not in parts:
        train, dev = hold_out(parts.pop("train"), first.source)
        parts = {"train": train, "dev": dev} | parts
    if needs_test and "test" not in parts and can_spare_test(parts["train"]):
        parts["train"], parts["test"] = hold_out(parts["train"], first.source, "test")
        found["test"] = first
    digests = {part: _digest(relations, found.get(part, first).format) for part, relations in parts.items()}
    learnt = msgspec.msgpack.encode([scheme.name, scheme.senses, digests["train"], digests["dev"]])
    files = {} if data == SAMPLE else {part: Path(found.get(part, first).source).absolute() for part in parts}
    digest = hashlib.sha256(learnt).hexdigest()
    return Corpus(name, scheme, parts, digests, digest, files, encoding, language, sheet=sheet)


def _digest(relations: list[Relation], format: str) -> str:
    """Over what was read, not the file's bytes: a change in a reader changes it, and gzip doesn't."""
    digest = hashlib.sha256()
    parses: dict[int, bytes] = {}
    for relation in relations:
        relation = relation.plain() if isinstance(relation, Unmarked) else relation
        # Sweeps resume by the digest, so it stays as released: without DISRPT's types, which no model reads.
        kind = "" if format == "rels" else relation.type
        stored = replace(relation, parse=None, type=kind, language="")
        if format == "documents":  # nor may it change with a better sentence splitter
            unplaced = {
                name: replace(getattr(relation, name), tokens=(), sentences=(), positions=())
                for name in _SPANS
            }
            stored = replace(stored, **unplaced)
        digest.update(msgspec.json.encode(stored).replace(b',"language":"","corpus":""', b""))
        if relation.parse is not None:
            if id(relation.parse) not in parses:
                parses[id(relation.parse)] = hashlib.sha256(
                    msgspec.json.encode(list(relation.parse))
                ).digest()
            digest.update(parses[id(relation.parse)])
    return digest.hexdigest()
