"""DISRPT's .rels files, in the layouts with 13 and with 15 columns. Their cells are never quoted."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from gtsense.formats.header import check_header, no_header
from gtsense.formats.pairs import pair
from gtsense.formats.protocol import Oversized, Record
from gtsense.formats.records import Fault, Origin
from gtsense.formats.text import BOM, LINE_ENDS, InputText
from gtsense.relation import Prediction, Relation

NEEDED = ("unit1_txt", "unit2_txt", "dir")
LABEL = "label"
ADDED = ("confidence", "probabilities")
GAP = "<*>"  # stands between the parts of a discontinuous unit


def _unit(text: str) -> str:
    return " ".join(part.strip() for part in text.split(GAP))


def _is_masked(text: str) -> bool:
    return "_" in text and not text.strip("_ ")


@dataclass(frozen=True)
class Rels(Origin):
    names: tuple[str, ...]
    format = "rels"

    def _row(self, text: str) -> dict[str, str]:
        cells = text.rstrip(LINE_ENDS).split("\t")  # twice as fast as csv, which also caps a cell's size
        if self.names[len(cells) :] == (LABEL,):  # an editor trimmed the tab before an empty label
            cells.append("")
        if len(cells) != len(self.names):
            raise Fault(
                f"the row has {len(cells)} cells, but the header has {len(self.names)}. "
                "It may be cut short, or a unit may hold a tab: mend or remove it."
            )
        return dict(zip(self.names, cells, strict=True))

    def relation(self, text: str, predicted: bool) -> Relation:
        row = self._row(text)
        first, second = _unit(row["unit1_txt"]), _unit(row["unit2_txt"])
        if _is_masked(first) and _is_masked(second):
            raise Fault(
                "the text is masked with underscores, as DISRPT ships licensed corpora, so there is "
                "nothing to read. Restore it with DISRPT's process_underscores.py, or remove these rows."
            )
        # `orig_label` and `rel_type` give the answer away, so they go no further.
        return pair(
            first,
            second,
            id=" ".join(row[name] for name in ("unit1_toks", "unit2_toks") if name in row),
            doc=row.get("doc", ""),
            senses=(row.get(LABEL, ""),),
            direction=row["dir"].strip(),
        )

    def _line(self, row: dict[str, str], added: tuple[str, ...], label: str) -> bytes:
        """DISRPT's scorer takes the last column for the prediction."""
        kept = [cell for name, cell in row.items() if name != LABEL and name not in ADDED]
        return "\t".join([*kept, *added, label]).encode() + b"\n"

    def header(self, probabilities: bool) -> bytes:
        return self._line({name: name for name in self.names}, ADDED if probabilities else (), LABEL)

    def encode(
        self, record: Record, relation: Relation, prediction: Prediction, probabilities: bool
    ) -> bytes:
        added: tuple[str, ...] = ()
        if probabilities:
            added = str(prediction.confidence), msgspec.json.encode(prediction.probabilities).decode()
        return self._line(self._row(record[1]), added, " ".join(prediction.sense.split()))


def _names(line: str) -> tuple[str, ...]:
    return tuple(name.strip().lower() for name in line.removeprefix(BOM).split("\t"))


def recognises(line: str) -> bool:
    return set(_names(line)).issuperset(NEEDED)


def read(text: InputText) -> tuple[Rels, Iterator[Record]]:
    origin = Origin(text.name, text.encoding)
    first, header = next((record for record in enumerate(text.ahead(), 1) if recognises(record[1])), (0, ""))
    if not first:
        remedy = f"A .rels file begins with DISRPT's header, with tabs, which names {', '.join(NEEDED)}."
        raise no_header(text, remedy)
    check_header(text, first)
    try:
        names = _names(origin.text((first, header)))
        if twice := [name for place, name in enumerate(names) if name in names[:place]]:
            raise Fault(f"the column {twice[0]!r} is given twice. Rename or remove one.")
    except Fault as fault:
        raise origin.error(first, fault) from None
    return Rels(text.name, text.encoding, names), _rows(text, first, header.strip())


def _rows(text: InputText, first: int, header: str) -> Iterator[Record]:
    for record in text.lines():
        number, line = record
        if number > first and (
            isinstance(line, Oversized) or line.removeprefix(BOM).strip() not in ("", header)
        ):
            yield record
