"""Evaluate files of predictions against a gold file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gtsense.corpora.converted import declared_scheme
from gtsense.errors import GtsenseError, UsageError
from gtsense.formats import input_file, numbered_relations, open_source
from gtsense.scoring.entries import read_entries
from gtsense.scoring.evaluation import Evaluation, evaluate
from gtsense.scoring.gold import Gold, check_gold


def evaluate_files(
    gold: Path,
    predicted: Sequence[Path],
    *,
    mode: str,
    senses: str | None,
    encoding: str,
    level: int | None = None,
    quoted: bool = False,
) -> list[Evaluation]:
    """An evaluation of each predicted file. `senses` names the scheme; `quoted` keeps the text for a report."""
    with open_source(gold, encoding=encoding) as source:
        entries = read_entries((relation for _, relation in numbered_relations(source)), quoted=quoted)
    declared = declared_scheme(input_file(gold))
    with _naming(str(gold)):
        checked = check_gold(entries, senses, source.codec.format, declared, level)
    del entries  # those that were spelt anew are copies
    return [_evaluate_file(checked, path, mode, f"{path} against {gold}") for path in predicted]


def _evaluate_file(gold: Gold, path: Path, mode: str, name: str) -> Evaluation:
    with open_source(path) as source:  # `predict` writes UTF-8, whatever it read
        relations = (relation for _, relation in numbered_relations(source, predicted=True))
        answers = read_entries(relations, rows=gold.rows)
    with _naming(name):
        return evaluate(gold, answers, mode)


@contextmanager
def _naming(files: str) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except GtsenseError as error:
        raise GtsenseError(f"{files}: {error}") from None
