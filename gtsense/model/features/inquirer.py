"""Read the General Inquirer's spreadsheet, which has no clear licence and so is not shipped."""

import csv
from collections import defaultdict
from pathlib import Path

from gtsense.core.errors import GtsenseError

NOT_CATEGORIES = ("entry", "source", "othtags", "defined", "")


def read_inquirer(path: Path) -> dict[str, list[str]]:
    """Each word's categories, pooled over its senses (`WORD#1`, `WORD#2`)."""
    remedy = "Save the General Inquirer's sheet as CSV, with an Entry column and a column for each category."
    if not path.is_file():
        raise GtsenseError(f"{path}: no such lexicon file. {remedy}")
    # Entries and categories are ASCII; only the free-text definitions, which are not read, may be anything else.
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines(keepends=True)
    for number, line in enumerate(lines):
        for delimiter in ",;\t":
            header = [name.strip(' "\r\n').lower() for name in line.split(delimiter)]
            if "entry" in header and len(header) > 1:
                categories: dict[str, set[str]] = defaultdict(set)
                for row in csv.reader(lines[number + 1 :], delimiter=delimiter):
                    cells = {
                        name: cell.strip() for name, cell in zip(header, row, strict=False) if cell.strip()
                    }
                    if word := cells.get("entry", "").partition("#")[0].lower():
                        categories[word].update(name for name in cells if name not in NOT_CATEGORIES)
                if lexicon := {word: sorted(names) for word, names in categories.items() if names}:
                    return lexicon
    raise GtsenseError(f"{path}: no Entry column with words under it. {remedy}")
