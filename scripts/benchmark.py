"""Time `gtsense predict` beside a plain baseline for each model, as whole processes on the same input.

Run it on an idle machine. Memory is the peak of all of a job's processes together, with shared pages
counted once, so it needs Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import baselines
import psutil

from gtsense.core.settings import Settings
from gtsense.model.features.transformer.weights import TOKENIZER, pinned

Command = list[str | Path]
HANDFUL = 5
MINUTE = {"fast": 600_000, "accurate": 2_600}  # relations, where two versions are compared


def write_distinct(source: Path, target: Path, size: int) -> Path:
    """The file's relations in order; after the first pass, each Arg1 meets another relation's Arg2."""
    lines = [json.loads(line) for line in source.read_text(encoding="utf-8").splitlines()]
    mixed = (
        line | {"Arg2": lines[(at + shift) % len(lines)]["Arg2"]}
        for shift in count()
        for at, line in enumerate(lines)
    )
    with target.open("w", encoding="utf-8") as output:
        for number, line in enumerate(islice(mixed, size)):
            output.write(json.dumps(line | {"ID": number}) + "\n")
    return target


def measure(command: Command, checkout: Path | None = None) -> tuple[float, float]:
    """Wall seconds and peak megabytes, with this gtsense or with another checkout's."""
    start, peak = time.perf_counter(), 0
    # Its own cache too, as each may rebuild what the other left.
    other = {"PYTHONPATH": str(checkout), "GTSENSE_CACHE": str(checkout / ".cache")} if checkout else {}
    safe = {"PYTHONSAFEPATH": "1"}  # or `-m` would take the working folder's code
    process = psutil.Popen(
        [sys.executable, *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | safe | other,
    )
    while True:
        try:
            status = process.wait(0.25)
            break
        except psutil.TimeoutExpired:
            with suppress(psutil.Error):
                peak = max(peak, sum(it.memory_full_info().pss for it in (process, *process.children(True))))
    if status:
        sys.exit(process.stderr.read().decode())
    return time.perf_counter() - start, peak / 1e6


def predict(relations: Path, model: str | Path) -> Command:
    return [
        "-m",
        "gtsense",
        "predict",
        relations,
        relations.with_name("out.json"),
        "--model",
        model,
        "--no-track",
    ]


def beside(name: str, model: str | Path, size: int, source: Path, scratch: Path, checkout: Path) -> None:
    """The two take turns at start-up, and the best of each counts."""
    cells: list[str] = []

    def seconds(command: Command, side: Path | None) -> float:
        (scratch / "out.json").unlink(missing_ok=True)  # neither would replace the other's
        return measure(command, side)[0]

    for relations, turns in ((size, 1), (HANDFUL, 3)):
        command = predict(write_distinct(source, scratch / "in.json", relations), model)
        if not cells:  # build the encoder's graph
            for side in (None, checkout):
                seconds(predict(write_distinct(source, scratch / "few.json", HANDFUL), model), side)
        times = [[seconds(command, side) for side in (None, checkout)] for _ in range(turns)]
        ours, theirs = map(min, zip(*times, strict=True))
        cells += [f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.3f}"]
    print(f"| {name} | {size:,} | {' | '.join(cells)} |", flush=True)


def row(
    name: str, model: str | Path, size: int, source: Path, scratch: Path, baseline: Command | None
) -> None:
    few = write_distinct(source, scratch / "few.json", HANDFUL)
    start_up = min(
        measure(predict(few, model))[0] for _ in range(3)
    )  # the first may build the encoder's graph
    many = write_distinct(source, scratch / "in.json", size)
    seconds, memory = measure(predict(many, model))
    cells = f"| {name} | {size:,} | {seconds:.1f} | {size / seconds:,.0f} | {memory:,.0f} | {start_up:.2f} |"
    if baseline is None:
        print(f"{cells} | | |", flush=True)
        return
    job, *rest = baseline
    plain, plain_memory = measure([baselines.__file__, job, many, scratch / "plain", *rest])
    ratio = (
        f"{seconds / plain:.2f} times its time"
        if job == "copy_json"
        else f"{plain / seconds:.1f} times as fast"
    )
    print(f"{cells} {plain:.1f} | {plain_memory:,.0f} | {ratio} |", flush=True)
    if job == "keras_predict":
        ours = [json.loads(line)["Sense"][0] for line in (scratch / "out.json").read_text().splitlines()]
        differing = sum(
            a != b for a, b in zip(ours, (scratch / "plain").read_text().split("\n"), strict=True)
        )
        print(f"{differing} of {size:,} labels differ from plain Keras's.", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("relations", type=Path, help="a CoNLL relations file to draw the input from")
    parser.add_argument("--paper", type=Path, help="a bundle of the paper preset")
    parser.add_argument("--only", nargs="+", choices=["fast", "scale", "paper", "accurate"])
    parser.add_argument("--shrink", type=int, default=1, help="divide every input's size by this")
    parser.add_argument("--beside", type=Path, help="another checkout, to time in place of the baselines")
    options = parser.parse_args()

    columns = ["per second", "peak MB", "start-up seconds", "baseline seconds", "baseline MB", "ratio"]
    if options.beside:
        columns = ["the other's", "ratio", "start-up seconds", "the other's", "ratio"]
    print(f"| model | relations | seconds | {' | '.join(columns)} |\n|---{'|---:' * (len(columns) + 2)}|")
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        graph = scratch / "full.onnx"
        jobs: list[tuple[str, str | Path | None, int, Command | None]] = [
            ("fast", "builtin:fast", 150_000, ["copy_json"]),
            ("scale", "builtin:fast", 100_000, None),
            ("scale", "builtin:fast", 1_000_000, None),
            ("paper", options.paper, 6_000, ["keras_predict", options.paper]),
            ("accurate", "builtin:accurate", 1_000, ["full_encoder", graph]),
        ]
        for name, model, size, baseline in jobs:
            if model is None or name not in (options.only or [name]):
                continue
            label, size = f"`{model if isinstance(model, str) else name}`", size // options.shrink
            if options.beside:
                size = MINUTE.get(name, size * options.shrink) // options.shrink
                beside(label, model, size, options.relations, scratch, options.beside.absolute())
                continue
            if name == "accurate" and baseline:
                encoder = pinned(Settings().transformer)[1].locate()
                baselines.build_full_encoder(encoder, graph)
                baseline.append(encoder / TOKENIZER)
            row(label, model, size, options.relations, scratch, baseline)


if __name__ == "__main__":
    main()
