"""A study's findings in plain words, and the page that shows them with a plot of the rates."""

import math
from collections import defaultdict
from collections.abc import Iterator

from gtsense.core.senses import Scheme, at_level
from gtsense.io.summary import RELATIONS, TOTALS, WITH, WITHOUT
from gtsense.pages import TEMPLATES
from gtsense.pages.legend import plain_names
from gtsense.scoring.groups import Difference, Study

ENOUGH_CORRECTED = 10  # documents of a group
MOST_FINDINGS = 20  # that are put into words
MOST_DIFFERENCES = 2000  # in the page's table

TITLES = {
    RELATIONS: "relations of any sense",
    WITH: "relations with a connective",
    WITHOUT: "relations without a connective",
}


def study_page(study: Study, scheme: Scheme, name: str, by: str | None) -> Iterator[str]:
    sections = defaultdict(list)
    for measure in study.seen:
        sections["Totals" if measure in TOTALS else at_level(measure, 1)].append(measure)
    return TEMPLATES.get_template("study/page.html").generate(
        study=study,
        name=name,
        by=by,
        basis=_basis(study),
        verdict=_verdict(study),
        findings=_findings(study, scheme),
        sections=sections,
        plain=plain_names(scheme),
        titles=TITLES,
        differing={it.sense for it in study.findings},
        differences=sorted(study.differences, key=lambda it: it.p)[:MOST_DIFFERENCES],
        few=[it.name for it in study.groups if 0 < it.corrected < min(ENOUGH_CORRECTED, it.documents)],
        axis_end=_axis_end,
    )


def findings_text(study: Study, scheme: Scheme) -> str:
    return "\n".join([_verdict(study), *(f"- {text}" for _, text in _findings(study, scheme)), _basis(study)])


def _basis(study: Study) -> str:
    """What the rates count."""
    kind = "" if study.kind == RELATIONS else f" Only {TITLES[study.kind]} are counted."
    if study.corrected:
        return (
            f"The rates are estimates of the true ones: the model's errors were measured in {study.corrected:,} "
            f"corrected documents, and taken out. That holds if those are a random sample.{kind}"
        )
    return (
        "The rates count what the model found, and not what is in the texts. The model misses and mislabels "
        "relations, perhaps more in one group than in another, and the intervals don't allow for that. "
        f"To do so, correct a sample (parse --sample) and give it with --corrected.{kind}"
    )


def _verdict(study: Study) -> str:
    count, total = len(study.findings), len(study.differences)
    if not total:
        reason = "there is only one group" if len(study.groups) == 1 else "none of these relations was found"
        return f"Nothing is compared, as {reason}."
    comparisons = f"{total:,} comparison{'s' * (total > 1)}"
    if not count:
        return (
            f"No difference is more than chance, in {comparisons}. That doesn't show that the groups are alike: "
            "more documents, or fewer comparisons, may reveal a difference."
        )
    listed = f" These are the {MOST_FINDINGS} surest." * (count > MOST_FINDINGS)
    return (
        f"{count:,} difference{'s are' if count > 1 else ' is'} more than chance, in {comparisons}.{listed}"
    )


def _findings(study: Study, scheme: Scheme) -> list[tuple[str, str]]:
    """Each one's measure, and a sentence."""
    plain, groups = plain_names(scheme), {group.name: group for group in study.groups}

    def sentence(it: Difference) -> str:
        more, fewer = (it.group, it.other) if it.difference > 0 else (it.other, it.group)
        high, low = (study.rate(groups[name], it.sense)[0] for name in (more, fewer))
        least, most = sorted(map(abs, (it.low, it.high)))
        what = TITLES.get(it.sense) or f"{it.sense} relations" + (
            f" ({plain[it.sense]})" if it.sense in plain else ""
        )
        return (
            f"“{more}” has more {what} than “{fewer}”: {high:.1f} against {low:.1f} per 1,000 words. "
            f"The difference is between {least:.1f} and {most:.1f}."
        )

    return [(it.sense, sentence(it)) for it in study.findings[:MOST_FINDINGS]]


def _axis_end(highest: float) -> float:
    """A round number that is no smaller."""
    power = 10 ** math.floor(math.log10(highest))
    return next(step * power for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if step * power >= highest)
