"""The figures that runs log. They use no pyplot, so they need no display and leave nothing open."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter
from skopt.space import Dimension

from gtsense.training.search import Trial, counted, surrogate, winner

MOST_SENSES = 40
MARKERS = {"completed": ("o", "tab:blue"), "ended early": ("v", "tab:gray")}
PANELS_A_ROW = 4


def confusion_plot(confusion: Counter[tuple[str, str]], title: str) -> Figure:
    """Counts by gold and predicted sense, shaded by their share of the gold sense."""
    totals: Counter[str] = Counter()
    for pair, count in confusion.items():
        totals.update(dict.fromkeys(pair, count))
    senses = sorted(sense for sense, _ in totals.most_common(MOST_SENSES))
    counts = np.array([[confusion[gold, predicted] for predicted in senses] for gold in senses], ndmin=2)
    side = 4 + 0.4 * len(senses)
    figure = Figure((side, side), layout="constrained")
    axes = figure.subplots()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    # A label such as `$a_b$` is text, not a formula.
    labels = [sense[:45] for sense in senses]
    axes.set_xticks(range(len(senses)), labels, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(senses)), labels, parse_math=False)
    axes.set(xlabel="predicted", ylabel="gold")
    axes.set_title(title, parse_math=False)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=8)
    return figure


def convergence_plot(trials: Sequence[Trial], objective: str, title: str) -> Figure:
    """The best objective so far, trial by trial, as in Figure 2 of the paper."""
    numbered = list(enumerate(counted(trials), 1))
    completed = [(number, trial.objective) for number, trial in numbered if trial.outcome == "completed"]
    figure = Figure((6.4, 4), layout="constrained")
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
    axes.set_title(title, parse_math=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


def effects_plot(space: Sequence[Dimension], trials: Sequence[Trial], objective: str, seed: int) -> Figure:
    """For each setting, the trials and the Gaussian process's mean with the other settings averaged out."""
    fitted, best = surrogate(space, trials, seed), winner(trials)
    assert best is not None
    samples = fitted.space.transform(fitted.space.rvs(100, random_state=seed))
    columns, rows = min(len(space), PANELS_A_ROW), -(-len(space) // PANELS_A_ROW)
    figure = Figure((max(3 * columns, 6), 2.4 * rows + 0.8), layout="constrained")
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
                axes.scatter(*zip(*points, strict=True), marker=marker, color=colour, s=16, label=outcome)
        axes.axvline(best.point[axis.name], color="tab:red", linestyle="--", linewidth=1, label="winner")
        axes.set(xlabel=axis.name, xscale="log" if axis.prior == "log-uniform" else "linear")
        axes.xaxis.set_minor_formatter(NullFormatter())
    for axes in panels[len(space) :]:
        axes.remove()
    figure.supylabel(objective)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
