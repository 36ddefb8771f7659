"""The mean and standard deviation of each score over several seeds."""

from collections.abc import Mapping
from statistics import fmean, stdev

from msgspec.structs import replace

from gtsense.tracking import runs
from gtsense.workflows.release import Released, Scored


def with_spread(released: Released, seeds: Mapping[int, Mapping[str, Scored]], winner: int) -> Released:
    """Add them to the result, and log them to the active run. `seeds` has each one's scores by part."""
    scores, lines, metrics = {}, [], dict[str, float]()
    for part, figures in released.scores.items():
        each, spread = [_figures(parts[part]) for parts in seeds.values()], {}
        for name in each[0]:
            values = [it[name] for it in each]
            mean, deviation = fmean(values), stdev(values)
            metrics |= {f"{part}_{name}_mean": mean, f"{part}_{name}_sd": deviation}
            spread[name] = {
                "mean": round(mean, 4),
                "sd": round(deviation, 4),
                "values": [round(it, 4) for it in values],
            }
            lines.append((f"{part}_{name}", mean, deviation, min(values), max(values)))
        scores[part] = figures | {"seeds": spread}
    runs.log_metrics(metrics)
    width = max(len(name) for name, *_ in lines)
    table = [" " * width + "".join(f"{title:>9}" for title in ("mean", "s.d.", "lowest", "highest"))]
    table += [name.ljust(width) + "".join(f"{it:9.4f}" for it in numbers) for name, *numbers in lines]
    table.append(f"Seed {winner} is the best on dev: the tables above are its own, and so is the model.")
    title = f"the {len(seeds)} seeds from {min(seeds)} to {max(seeds)}"
    return replace(released, scores=scores, tables=released.tables | {title: "\n".join(table)})


def _figures(scored: Scored) -> dict[str, float]:
    """Under the names of a run's metrics."""
    subsets = {
        "" if name == "all" else f"_{name}": it for name, it in scored.scores.subsets().items() if it.gold
    }
    figures = {f"f1{suffix}": subset.f1 for suffix, subset in subsets.items()}
    figures |= {f"macro_f1{suffix}": subset.macro_f1 for suffix, subset in subsets.items()}
    measures = scored.parsed.measures if scored.parsed else {}
    return figures | {f"parse_f1/{measure}": counts.f1 for measure, counts in measures.items()}
