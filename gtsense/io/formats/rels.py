"""DISRPT's .rels files, in the layouts with 13 and with 15 columns. Their cells are never quoted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gtsense.core.relation import Relation, pdtb_type
from gtsense.io.columns import ColumnNames, Fault
from gtsense.io.files import BOM, LINE_ENDS, InputFile
from gtsense.io.formats.delimited import check_header
from gtsense.io.pairs import pair_of
from gtsense.io.records import BadRecord, Masked, Reader, Source
from gtsense.io.writing import Layout, Row, Writer, encode_json
from gtsense.text.language_codes import code_in_name

NEEDED = ("unit1_txt", "unit2_txt", "dir")
LABEL = "label"
TOKENS = ("unit1_toks", "unit2_toks")
STALE = ["confidence", "probabilities", LABEL]  # an older gtsense's output ends so
NO_LABEL = "_"  # DISRPT's scorer strips the file, and so would lose an empty last cell
GAP = "<*>"  # stands between the parts of a discontinuous unit


@dataclass(frozen=True)
class RelsReader(Reader):
    header: list[str]
    places: dict[str, int]  # of the columns that are read

    format, is_table = "rels", False

    @property
    def language(self) -> str:
        return code_in_name(self.name)

    def row(self, content: str) -> Mapping[Any, str]:
        """By their places, since a column that isn't read may be repeated."""
        cells = content.rstrip(LINE_ENDS).split("\t")
        if len(cells) == self.places.get(LABEL) == len(self.header) - 1:
            cells.append("")  # an editor trimmed the tab before an empty label
        if len(cells) != len(self.header):
            raise Fault(
                f"the row has {len(cells)} cells, but the header has {len(self.header)}. "
                "It may be cut short, or a unit may hold a tab: mend or remove it."
            )
        return dict(enumerate(cells))

    def relation(self, content: str, predicted: bool = False) -> Relation:
        cells = self.row(content)
        row = {name: cells[place] for name, place in self.places.items()}
        units = [" ".join(part.strip() for part in row[name].split(GAP)) for name in NEEDED[:2]]
        if all("_" in unit and not unit.strip("_ ") for unit in units):
            raise Masked
        id, label = " ".join(row[name] for name in TOKENS if name in row), row.get(LABEL)
        fields = {"arg1": units[0], "arg2": units[1], "id": id, "doc": row.get("doc")}
        fields["sense"] = None if predicted and label == NO_LABEL else label
        return pair_of(fields, type=pdtb_type(row.get("type", "")) or "", direction=row["dir"].strip())

    def writer(self, layout: Layout) -> Writer:
        names = [name.lower() for name in self.header]
        # Probabilities that an earlier model left there would pass for those of the new labels.
        width = len(names) - len(STALE) * (names[-len(STALE) :] == STALE)
        kept = {place: self.header[place] for place in range(width) if names[place] != LABEL}
        return RelsWriter(layout, kept, self.header[self.places[LABEL]] if LABEL in self.places else LABEL)


@dataclass(frozen=True)
class RelsWriter(Writer):
    """DISRPT's scorer pairs rows by their order, takes the last column for the label, and allows no further one."""

    kept: dict[Any, str]  # the title of each column that is repeated, by its place
    label: str

    needs_columns = has_room_for_probabilities = False

    def header(self) -> bytes:
        return "\t".join([*self.kept.values(), self.label]).encode() + b"\n"

    def chunk(self, rows: Sequence[Row]) -> bytes:
        lines = (
            [*map(row.copied.__getitem__, self.kept), " ".join((row.values[0] or NO_LABEL).split())]
            for row in rows
        )
        return "".join("\t".join(cells) + "\n" for cells in lines).encode()


class ProbabilitiesWriter(Writer):
    """JSON Lines that go beside a .rels file, with a line for each of its rows."""

    def chunk(self, rows: Sequence[Row]) -> bytes:
        lines = []
        for values, _, relation, number in rows:
            line: dict[str, Any] = {"line": number}
            if relation and values[0]:
                names = "doc", "id", LABEL, "confidence", "probabilities"
                line |= zip(names, (relation.doc, relation.id, *values), strict=True)
            lines.append(encode_json(line) + b"\n")
        return b"".join(lines)


def _titles(line: str) -> list[str]:
    return [title.strip() for title in line.removeprefix(BOM).split("\t")]


def recognises(line: str) -> bool:
    return set(_titles(line.lower())).issuperset(NEEDED)


def read(file: InputFile, names: ColumnNames) -> Source:
    first, header = next((it for it in enumerate(file.ahead(), 1) if recognises(it[1])), (0, ""))
    check_header(file, first or 1, header or next(file.ahead(), ""))
    if not first:
        remedy = f"A .rels file begins with DISRPT's header, with tabs, which names {', '.join(NEEDED)}."
        raise file.error(1, f"no header was found. {remedy}")
    titles = _titles(header.lower())
    wanted = {name: name for name in (*NEEDED, *TOKENS, "doc", LABEL)}
    wanted["type"] = "rel_type" if "rel_type" in titles else "type"
    for name in wanted.values():
        if titles.count(name) > 1:
            raise file.error(first, f"the column {name!r} is given twice. Rename or remove one.")
    places = {field: titles.index(name) for field, name in wanted.items() if name in titles}
    records = (
        (number, line)
        for number, line in file.records()
        if number > first and (type(line) is BadRecord or line.strip() != header.strip())
    )
    return Source(
        RelsReader(file.name, file.encoding, names, _titles(header), places), records, file.position
    )
