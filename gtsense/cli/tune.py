from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from msgspec.structs import asdict

from gtsense.cli.options import experiment, experiment_options, registration_options
from gtsense.cli.train import end_runs_on_sigterm, no_test_option
from gtsense.settings import NETWORKS, PRESETS

BOTH = "both"
network_option = click.option(
    "--network", type=click.Choice([*NETWORKS, BOTH]), default=BOTH, show_default=True, help="Which to study."
)


def networks_of(choice: str) -> tuple[str, ...]:
    return NETWORKS if choice == BOTH else (choice,)


@click.command()
@experiment_options
@click.option("--trials", type=click.IntRange(1), default=6, show_default=True, help="For each network.")
@network_option
@click.option(
    "--objective",
    type=click.Choice(["loss", "f1"]),
    default="loss",
    show_default=True,
    help="Cross-entropy or F1.",
)
@click.option("--folds", type=click.IntRange(2), help="Cross-validate on train, by document, and not on dev.")
@click.option("--resume", metavar="RUN_ID", help="Go on with a sweep, which remembers its other options.")
@registration_options
@no_test_option
@click.pass_context
def tune(context: click.Context, resume: str | None, **options: Any) -> None:
    """Search for the best settings, and register the winner."""
    from gtsense.tracking.release import Release
    from gtsense.tracking.resuming import Plan, find_sweep
    from gtsense.tracking.sweep import tune

    if resume:
        start = find_sweep(resume)[1]
        planned = asdict(start.plan)
        networks = planned.pop("networks")
        planned["network"] = BOTH if networks == NETWORKS else networks[0]
        for key, value in (start.options | planned).items():
            if context.get_parameter_source(key) is ParameterSource.DEFAULT:
                options[key] = value
    plan = Plan(
        options.pop("trials"),
        networks_of(options.pop("network")),
        options.pop("objective"),
        options.pop("folds"),
    )
    kept = {key: _kept(key, value) for key, value in options.items()}
    output = options.pop("output")
    how = Release(
        options.pop("name"), options.pop("promote"), output and Path(output), not options.pop("no_test")
    )
    corpus, settings = experiment(**options)
    end_runs_on_sigterm()
    click.echo(tune(corpus, settings, plan, how, resume=resume, options=kept).text())


def _kept(key: str, value: Any) -> Any:
    """An option's value in a form that means the same from another working folder."""
    names = {"sample", "gdtb", "corpus", "google-news", *(path.stem for path in PRESETS.glob("*.yaml"))}
    is_path = key == "output" or (key in ("data", "preset", "vectors") and value not in names)
    return str(Path(value).absolute()) if value and is_path else value
