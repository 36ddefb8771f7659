"""The figures that runs log. They use no pyplot, so they need no display and leave nothing open."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import ceil, sqrt
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from skopt.space import Dimension

from gtsense.scoring.scores import commonest_labels
from gtsense.tracking.fonts import text_properties
from gtsense.training.search import Trial, counted, surrogate, winner

PANE = (7, 5)  # inches: MLflow shrinks a picture to about 700 by 500 pixels
MOST_SENSES = 30
ROW_DIGITS = 64  # that fit across the matrix
BESIDE: dict[str, Any] = {"xytext": (-20, 0), "textcoords": "offset points", "ha": "right", "va": "center"}
MARKERS = {"completed": ("o", "tab:blue"), "ended early": ("v", "tab:gray")}


def confusion_plot(confusion: Counter[tuple[str, str]], title: str) -> Figure:
    """Counts by gold and predicted sense, shaded by their share of the row, which they give if too long."""
    labels = commonest_labels(confusion)
    senses = sorted(labels[:MOST_SENSES])
    totals: Counter[str] = Counter()
    for (gold, _), count in confusion.items():
        totals[gold] += count
    counts = np.array([[confusion[gold, predicted] for predicted in senses] for gold in senses], ndmin=2)
    shares = counts / np.array([[max(totals[gold], 1)] for gold in senses])
    in_percent = len(str(counts.max(initial=0))) * len(senses) > ROW_DIGITS
    cells = np.rint(100 * shares).astype(int) if in_percent else counts
    size = 9 if len(senses) <= 15 else 7.5

    figure = _figure()
    axes = figure.subplots()
    # Light enough for black figures, which may be a little wider than their cell.
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1.7, aspect="auto")
    for row, column in np.argwhere(cells):
        axes.text(column, row, str(cells[row, column]), ha="center", va="center_baseline", size=size)
    # Names along the foot as well would take half of the picture.
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(range(len(senses)), map(str, range(1, len(senses) + 1)), size=size)
        axis.set_ticks(np.arange(len(senses)) + 0.5, minor=True)
    axes.grid(which="minor", color="0.88", linewidth=0.5)
    axes.tick_params(which="both", length=0)
    beside, in_scores = axes.get_yaxis_transform(), sorted(labels)
    for row, sense in enumerate(senses):
        name = text_properties(
            sense, 32 if size == 9 else 26, f"sense {in_scores.index(sense) + 1} of the scores"
        )
        axes.annotate(xy=(0, row), xycoords=beside, **name, **BESIDE, size=size)
    shown = f", the {len(senses)} commonest of {len(labels):,}" if len(labels) > len(senses) else ""
    axes.set_xlabel(
        f"gold (rows) by predicted sense{shown}: {'% of the row' if in_percent else 'counts'}", size=9
    )
    axes.title.set(**text_properties(title, 44, "Confusion matrix"))
    return figure


def convergence_plot(trials: Sequence[Trial], objective: str, title: str) -> Figure:
    """The best objective so far, trial by trial, as in Figure 2 of the paper."""
    numbered = list(enumerate(counted(trials), 1))
    completed = [(number, trial.objective) for number, trial in numbered if trial.outcome == "completed"]
    figure = _figure()
    axes = figure.subplots()
    numbers, values = zip(*completed, (len(numbered), np.inf), strict=True)
    axes.step(numbers, list(accumulate(values, min)), where="post", color="tab:red", label="best so far")
    for outcome, (marker, colour) in MARKERS.items():
        if points := [(number, trial.objective) for number, trial in numbered if trial.outcome == outcome]:
            axes.scatter(*zip(*points, strict=True), marker=marker, color=colour, label=outcome, zorder=3)
    if failed := [number for number, trial in numbered if not trial.trained]:
        top = axes.get_xaxis_transform()
        axes.plot(failed, [0.97] * len(failed), "kx", transform=top, label="diverged or failed")
    axes.set(xlabel="trial (the first has the preset's values)", ylabel=objective)
    axes.title.set(**text_properties(title, 60, "The search"))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


def effects_plot(space: Sequence[Dimension], trials: Sequence[Trial], objective: str, seed: int) -> Figure:
    """For each setting, the trials and the Gaussian process's mean with the other settings averaged out."""
    fitted, best = surrogate(space, trials, seed), winner(trials)
    assert best is not None
    samples = fitted.space.transform(fitted.space.rvs(100, random_state=seed))
    columns = ceil(sqrt(len(space)))
    rows = ceil(len(space) / columns)
    figure = _figure()
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).flatten()
    for index, (axis, axes) in enumerate(zip(space, panels, strict=False)):
        # skopt's own partial dependence spaces its points evenly even on a log scale.
        grid = np.linspace(0, 1, 25)
        swept = np.arange(len(space)) == index
        means = [fitted.models[-1].predict(np.where(swept, unit, samples)).mean() for unit in grid]
        values = fitted.space.dimensions[index].inverse_transform(grid)
        axes.plot(values, means, color="black", linewidth=1, label="Gaussian process")
        for outcome, (marker, colour) in MARKERS.items():
            if points := [(t.point[axis.name], t.objective) for t in trials if t.outcome == outcome]:
                axes.scatter(*zip(*points, strict=True), marker=marker, color=colour, s=10, label=outcome)
        axes.axvline(best.point[axis.name], color="tab:red", linestyle="--", linewidth=1, label="winner")
        axes.set_xscale("log" if axis.prior == "log-uniform" else "linear")
        axes.set_xlabel(axis.name, size=9, labelpad=0)
        ticks = axis.low, float(f"{values[len(grid) // 2]:.2g}"), axis.high
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
        axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(labelsize=8.5)
    for axes in panels[len(space) :]:
        axes.remove()
    figure.supylabel(objective, size=10)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, fontsize=9)
    return figure


def _figure() -> Figure:
    return Figure(PANE, dpi=200, layout="constrained")
