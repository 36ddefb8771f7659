"""`gtsense study`: estimate each group's rates from a summary, and say which of them differ."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gtsense.core.errors import counted, errors_of
from gtsense.core.outputs import PAGE, Kind, check_replaceable
from gtsense.core.senses import fold
from gtsense.core.storage import digest_of, file_digest
from gtsense.io.files import suffix_of
from gtsense.io.folders import TEXTS, relations_file
from gtsense.io.summary import RELATIONS, Summary, read_summary
from gtsense.io.text_files import RECORD
from gtsense.io.writing import Layout, Row
from gtsense.pages.study import ENOUGH_CORRECTED, findings_text, study_page
from gtsense.run.places import check_extras
from gtsense.scoring.corrections import read_corrections
from gtsense.scoring.groups import Difference, Study, compare_groups
from gtsense.tracking import store_exists
from gtsense.workflows.jobs import log_run
from gtsense.workflows.output_files import check_table_name, write_output, write_table

RATE_FIELDS = ("group", "sense", "documents", "rate", "low", "high")
RATES = Kind(
    "table of a study's rates", rb'group\W+sense\W+documents\W+rate\W+low|"documents":\s*\d+,\s*"rate"'
)
DIFFERENCES = Kind(
    "table of a study's differences", rb'sense\W+group\W+other\W+difference|"other":.*"difference"'
)
DECIMALS = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StudyOptions:
    """One field for each argument and flag."""

    counts: Path
    out: str
    by: str | None = None
    corrected: Path | None = None
    only: tuple[str, ...] = ()
    relations: str = "all"
    differences: str | None = None
    encoding: str = "utf-8"
    force: bool = False
    no_track: bool = False

    @property
    def is_page(self) -> bool:
        return suffix_of(self.out) in (".html", ".htm")


def study(options: StudyOptions) -> str:
    """Write the outputs, log the run, and return the findings in plain words."""
    _check_outputs(options)
    summary = read_summary(options.counts, options.by, options.encoding)
    corrections = None
    if corpus := options.corrected:
        own_texts = (relations_file(corpus).parent / TEXTS / RECORD).exists()  # `parse --texts` writes UTF-8
        corrections = read_corrections(corpus, summary, "utf-8" if own_texts else options.encoding)
    kind = RELATIONS if options.relations == "all" else options.relations.replace("-", "_")
    with errors_of(str(options.counts)):
        result = compare_groups(summary, corrections, kind, options.only)
    _warn(summary, result)

    if options.is_page:
        page = study_page(result, summary.scheme, options.counts.name, options.by)
        write_output(options.out, PAGE, map(str.encode, page))
    else:
        _write_table(options.out, RATES, RATE_FIELDS, _rate_rows(result))
    log.info("The study went to %s.", options.out)
    if options.differences:
        rows = ([*it[:3], *_rounded(it[3:6]), float(f"{it.p:.3g}")] for it in result.differences)
        _write_table(options.differences, DIFFERENCES, Difference._fields, rows)
        log.info("The differences went to %s.", options.differences)
    if not options.no_track and store_exists():
        _log_run(options, result, digest_of(corrections) if corrections else None)
    return findings_text(result, summary.scheme)


def _check_outputs(options: StudyOptions) -> None:
    outputs = {"OUT": (options.out, PAGE if options.is_page else RATES)}
    if options.differences is not None:
        outputs["--differences"] = options.differences, DIFFERENCES
    inputs = [relations_file(options.corrected)] if options.corrected else []
    counts = str(options.counts)
    check_extras({flag: name for flag, (name, _) in outputs.items()}, counts, counts, inputs)
    for name, kind in outputs.values():
        if kind != PAGE:
            check_table_name(name, kind)
        check_replaceable(Path(name), kind, options.force)


def _warn(summary: Summary, result: Study) -> None:
    if empty := [row.doc for row in summary.rows if not row.words]:
        log.info("Left out %s without words, such as %r.", counted(len(empty), "document"), empty[0])
    spellings = Counter(fold(group.name) for group in result.groups)
    if alike := [repr(group.name) for group in result.groups if spellings[fold(group.name)] > 1]:
        log.warning("Warning: the groups %s differ only in case, and are kept apart.", ", ".join(alike))
    if few := [
        repr(it.name) for it in result.groups if 0 < it.corrected < min(ENOUGH_CORRECTED, it.documents)
    ]:
        log.warning(
            "Warning: fewer than %d documents are corrected in %s, so the intervals are wide. Raise --sample.",
            *(ENOUGH_CORRECTED, ", ".join(few)),
        )


def _rounded(values: Iterable[float]) -> list[float]:
    return [round(value, DECIMALS) for value in values]


def _rate_rows(result: Study) -> Iterator[list[Any]]:
    for group in result.groups:
        for measure in result.measures:
            yield [group.name, measure, group.documents, *_rounded(result.rate(group, measure))]


def _write_table(name: str, kind: Kind, fields: tuple[str, ...], rows: Iterable[Sequence[Any]]) -> None:
    write_table(name, kind, Layout(fields, fields_first=True), map(Row, rows))


def _log_run(options: StudyOptions, result: Study, corrections_digest: str | None) -> None:
    params = {
        "input": options.counts.name,
        "input_digest": file_digest(options.counts),
        "by": options.by,
        "only": ", ".join(options.only),
        "relations": options.relations,
        "corrected": options.corrected and options.corrected.absolute().name,
        "corrected_digest": corrections_digest,
    }
    metrics: dict[str, float] = {
        "groups": len(result.groups),
        "documents": sum(group.documents for group in result.groups),
        "corrected_documents": result.corrected,
        "comparisons": len(result.differences),
        "findings": len(result.findings),
    }
    for group in result.groups:
        metrics |= {f"rate/{group.name}/{it}": result.rate(group, it)[0] for it in result.seen}
    log_run("study", {key: value for key, value in params.items() if value}, metrics)
