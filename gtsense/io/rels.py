"""DISRPT's .rels files, in the layouts with 13 and with 15 columns. Their cells are never quoted."""

from collections.abc import Iterator
from dataclasses import dataclass

from gtsense.core.relation import Prediction, Relation
from gtsense.io.conll import PDTB_TYPES
from gtsense.io.header import check_header, no_header
from gtsense.io.pairs import pair
from gtsense.io.protocol import Oversized, Record
from gtsense.io.records import Fault, Masked, Origin
from gtsense.io.text import BOM, LINE_ENDS, InputText

NEEDED = ("unit1_txt", "unit2_txt", "dir")
LABEL = "label"
TOKENS = ("unit1_toks", "unit2_toks")
TYPE_COLUMNS = ("rel_type", "type")  # the first that the file has is read
STALE = ("confidence", "probabilities", LABEL)  # an older gtsense's output ends so
NO_LABEL = "_"  # DISRPT's scorer strips the file, and so would lose an empty last cell
GAP = "<*>"  # stands between the parts of a discontinuous unit


def _unit(text: str) -> str:
    return " ".join(part.strip() for part in text.split(GAP))


def _is_masked(text: str) -> bool:
    return "_" in text and not text.strip("_ ")


@dataclass(frozen=True)
class Rels(Origin):
    names: list[str]  # the header's cells
    places: dict[str, int]  # of the columns that are read
    kept: list[int]  # the places of those that the output repeats
    format = "rels"

    def _cells(self, text: str) -> list[str]:
        cells = text.rstrip(LINE_ENDS).split("\t")  # twice as fast as csv, which also caps a cell's size
        if len(cells) == self.places.get(LABEL) == len(self.names) - 1:
            cells.append("")  # an editor trimmed the tab before an empty label
        if len(cells) != len(self.names):
            raise Fault(
                f"the row has {len(cells)} cells, but the header has {len(self.names)}. "
                "It may be cut short, or a unit may hold a tab: mend or remove it."
            )
        return cells

    def relation(self, text: str, predicted: bool) -> Relation:
        cells = self._cells(text)
        row = {name: cells[place] for name, place in self.places.items()}
        first, second = _unit(row["unit1_txt"]), _unit(row["unit2_txt"])
        if _is_masked(first) and _is_masked(second):
            raise Masked
        return pair(
            first,
            second,
            id=" ".join([row[name] for name in TOKENS if name in row]),
            doc=row.get("doc", ""),
            type=PDTB_TYPES.get(row.get("type", "").strip().lower(), ""),
            senses=(row.get(LABEL, ""),),
            direction=row["dir"].strip(),
        )

    def _line(self, cells: list[str], label: str) -> bytes:
        """DISRPT's scorer takes the last column for the prediction, and allows no further one."""
        return "\t".join([*map(cells.__getitem__, self.kept), label]).encode() + b"\n"

    def header(self, probabilities: bool) -> bytes:
        return self._line(self.names, self.names[self.places[LABEL]] if LABEL in self.places else LABEL)

    def encode(
        self, record: Record, relation: Relation, prediction: Prediction, probabilities: bool
    ) -> bytes:
        return self._line(self._cells(record[1]), " ".join(prediction.sense.split()))

    def unlabelled(self, record: Record) -> bytes:
        """A masked row, which keeps its place because DISRPT's scorer pairs rows by their order."""
        return self._line(self._cells(record[1]), NO_LABEL)


def _places(names: tuple[str, ...]) -> dict[str, int]:
    columns = {name: name for name in (*NEEDED, *TOKENS, "doc", LABEL)}
    columns["type"] = next((name for name in TYPE_COLUMNS if name in names), "type")
    for name in columns.values():
        if names.count(name) > 1:
            raise Fault(f"the column {name!r} is given twice. Rename or remove one.")
    return {field: names.index(name) for field, name in columns.items() if name in names}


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
        places = _places(names)
    except Fault as fault:
        raise origin.error(first, fault) from None
    # Probabilities that an earlier model left there would pass for those of the new labels.
    width = len(names) - len(STALE) if names[-len(STALE) :] == STALE else len(names)
    kept = [place for place in range(width) if names[place] != LABEL]
    cells = [cell.strip() for cell in header.removeprefix(BOM).split("\t")]
    return Rels(text.name, text.encoding, cells, places, kept), _rows(text, first, header.strip())


def _rows(text: InputText, first: int, header: str) -> Iterator[Record]:
    for record in text.lines():
        number, line = record
        if number > first and (
            isinstance(line, Oversized) or line.removeprefix(BOM).strip() not in ("", header)
        ):
            yield record
