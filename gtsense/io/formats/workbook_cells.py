"""A program that reads a workbook from standard input, and pickles its sheets' rows to standard output.

calamine holds a sheet as a full grid and aborts if that doesn't fit, so that one stray cell far from the others
can end the process. Hence it has a process of its own, with limited memory. A sheet's name may be the argument.
"""

import datetime
import pickle
import sys
from io import BytesIO
from typing import Any

MAX_MEMORY = 2**30
DAMAGED = 3  # an exit status


def _value(cell: Any) -> Any:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return str(cell) if isinstance(cell, datetime.date | datetime.time | datetime.timedelta) else cell


def main(wanted: list[str]) -> None:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if sys.platform == "linux":
        import resource

        given = resource.getrlimit(resource.RLIMIT_DATA)[0]
        resource.setrlimit(resource.RLIMIT_DATA, (min(given, MAX_MEMORY) if given > 0 else MAX_MEMORY,) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sheets: dict[str, Any] = {}
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(sys.stdin.buffer.read()))
        for it in workbook.sheets_metadata:
            is_read = it.name.casefold() in wanted if wanted else it.visible == SheetVisibleEnum.Visible
            sheets[it.name] = None
            if is_read and it.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(it.name)
                rows = [[*map(_value, row)] for row in sheet.to_python()]
                sheets[it.name] = (sheet.start or (0, 0))[0] + 1, rows
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise
        print(error, end="")
        sys.exit(DAMAGED)
    pickle.dump(sheets, sys.stdout.buffer)


if __name__ == "__main__":
    main([name.casefold() for name in sys.argv[1:]])
