"""Which of a user's columns is which field: by its name, or as `--columns` says."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from gtsense.core.errors import UsageError
from gtsense.io.records import Fault

ARGUMENTS = ("arg1", "arg2")
FIELDS = (*ARGUMENTS, "connective", "id", "doc", "sense")
TEXT_FIELDS = ("text", "doc", "id")
LISTED = 30  # columns in a message

Spec = str | Mapping[str, str] | None


def field_of(name: str) -> str:
    """A column's name without its case, spaces, hyphens and underscores."""
    return "".join(name.casefold().split()).replace("_", "").replace("-", "")


class Named(NamedTuple):
    """What `--columns` says. A field that it leaves out goes by its own name."""

    columns: tuple[tuple[str, str], ...] = ()  # each field with its column
    optional: tuple[str, ...] = ()  # the fields whose column a file may lack

    @classmethod
    def of(cls, spec: "Spec | Named", fields: Sequence[str] = FIELDS) -> "Named":
        if isinstance(spec, Named):
            return spec
        if isinstance(spec, Mapping):
            given = [(str(field), str(column)) for field, column in spec.items()]
        else:  # a column's name may hold a comma
            given = [it.partition("=")[::2] for it in re.split(r",(?=[\w ]+=)", str(spec or "")) if it]
        named: dict[str, str] = {}
        for field, column in ((field_of(field), column.strip()) for field, column in given):
            if field not in fields or not column:
                raise UsageError(
                    f"--columns {spec}: write FIELD=COLUMN, with commas between several. "
                    f"The fields are {', '.join(fields)}."
                )
            if field in named or column in named.values():
                twice = field if field in named else column
                raise UsageError(f"--columns {spec}: {twice} is given twice. Give it once.")
            named[field] = column
        return cls(tuple(named.items()))

    def lenient(self, *fields: str) -> Self:
        return self._replace(optional=fields)

    def column(self, field: str) -> str:
        return dict(self.columns).get(field, field)

    def fields(self, names: Sequence[str]) -> list[str]:
        """What each column is read as. A field's own name means nothing once another column has that field."""
        plain = list(map(field_of, names))
        fields = plain.copy()
        for field, column in self.columns:
            places = [at for at, name in enumerate(names) if name == column] or [
                at for at, name in enumerate(plain) if name == field_of(column)
            ]
            if places or field not in self.optional:
                fields = [
                    field if at in places else "" if it == field else it for at, it in enumerate(fields)
                ]
        return fields

    def lacking(self, names: Sequence[str], needed: Iterable[str] = ()) -> list[str]:
        """Of the fields that are needed or named."""
        wanted = [*needed, *(field for field, _ in self.columns if field not in self.optional)]
        found = self.fields(names)
        return [field for field in dict.fromkeys(wanted) if field not in found]

    def check(self, names: Sequence[str], needed: Iterable[str] = ()) -> None:
        if lacking := self.lacking(names, needed):
            raise self.missing(lacking, names)

    def missing(self, fields: Sequence[str], names: Sequence[str]) -> Fault:
        shown = [repr(name[:40]) for name in names[:LISTED]] + ["..."] * (len(names) > LISTED)
        flag = dict(self.columns) | dict.fromkeys(fields, "NAME")
        return Fault(
            f"`{self.column(fields[0])}` is missing. The columns are {', '.join(shown) or 'none'}. "
            f"Say which to read with --columns {','.join(map('='.join, flag.items()))}."
        )


UNNAMED = Named()
