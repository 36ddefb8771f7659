"""An evaluation as a table: for the terminal, or for a paper under a signature that says how it was made."""

import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version

from gtsense.core.senses import depth
from gtsense.scoring.evaluation import PARSE, Evaluation
from gtsense.scoring.scores import SUBSETS, TITLES, Counts, ParseScores, Scores, figures_cell, subsets_table

MAIN_TRACK = {"connectives": "Connectives", "arg1": "Arg1", "arg2": "Arg2", "arguments": "Both arguments"}
FIGURES = ("P", "R", "F1")
Section = list[list[str]]  # rows, each a name and its cells

_LATEX = {it: f"\\{it}" for it in "#$%&_{}"} | {it: f"{{{it}}}" for it in "[]*"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}


def text_table(evaluation: Evaluation) -> str:
    scores, error, view = evaluation.by_measure(), evaluation.calibration_error, evaluation.view_name
    calibration = [] if error is None else [f"Expected calibration error {error:.4f}"]
    if evaluation.mode == PARSE:
        return f"{ParseScores(scores, error).table()}\nDocuments {evaluation.documents:,} (senses {view})"
    accuracy = f"Accuracy {scores['all'].accuracy:.4f} (mode {evaluation.mode}, senses {view})"
    lines = [Scores(**scores).table(), "", accuracy, *calibration]
    if subsets := evaluation.main_track.values():
        rows = [(title, [figures_cell(it[name]) for it in subsets]) for name, title in MAIN_TRACK.items()]
        lines += ["", subsets_table(rows)]
    return "\n".join(lines)


def paper_table(evaluation: Evaluation, style: str) -> str:
    """`style` is markdown or latex."""
    write = _latex if style == "latex" else _markdown
    scheme, level = evaluation.scheme.name, evaluation.level or depth(evaluation.scheme.senses)
    signature = f"gtsense:{version('gtsense')}|senses:{scheme}|level:{level}|mode:{evaluation.mode}"
    if evaluation.mode == PARSE:
        return write(
            signature, [""], [[_row(TITLES[name], [it]) for name, it in evaluation.by_measure().items()]]
        )
    return write(signature, list(SUBSETS.values()), _sections(evaluation))


def _sections(evaluation: Evaluation) -> list[Section]:
    subsets, spans = evaluation.by_measure().values(), evaluation.main_track.values()
    senses = sorted({sense for subset in subsets for sense in subset.senses})

    def single(name: str, cells: Iterable[str]) -> list[str]:
        return [name, *(it for cell in cells for it in ("", "", cell))]

    by_sense = [_row(sense, [it.senses.get(sense) for it in subsets]) for sense in senses]
    totals = [
        _row("Micro-average", subsets),
        single("Macro-F1", (f"{it.macro_f1:.4f}" if it.gold else "-" for it in subsets)),
        single("Accuracy", (f"{it.accuracy:.4f}" if it.gold else "-" for it in subsets)),
        single("Relations", (f"{it.gold:,}" for it in subsets)),
    ]
    main_track = [_row(title, [it[name] for it in spans]) for name, title in MAIN_TRACK.items()]
    return [by_sense, totals, main_track] if spans else [by_sense, totals]


def _row(name: str, counts: Iterable[Counts | None]) -> list[str]:
    return [" ".join(name.split()), *(cell for it in counts for cell in figures_cell(it).split())]


def _markdown(signature: str, groups: Sequence[str], sections: list[Section]) -> str:
    titles = [f"{group} {figure}".strip() for group in groups for figure in FIGURES]
    rows = [
        [re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", name), *cells] for it in sections for name, *cells in it
    ]
    rows = [["", *titles], ["---", *["---:"] * len(titles)], *rows]
    return "\n".join([f"`{signature}`", "", *(f"| {' | '.join(row)} |" for row in rows)])


def _latex(signature: str, groups: Sequence[str], sections: list[Section]) -> str:
    def line(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    lines = [f"% {signature}", rf"\begin{{tabular}}{{l{'rrr' * len(groups)}}}", r"\toprule"]
    if any(groups):
        lines.append(line("", *(rf"\multicolumn{{3}}{{c}}{{{group}}}" for group in groups)))
    lines.append(line("", *FIGURES * len(groups)))
    for section in sections:
        lines += [
            r"\midrule",
            *(line(name.translate(str.maketrans(_LATEX)), *cells) for name, *cells in section),
        ]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
