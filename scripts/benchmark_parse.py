"""Time `gtsense parse` beside the work that it can't avoid, as whole processes. Run it on an idle machine."""

import argparse
import json
import re
import time
from collections import Counter
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
from benchmark import Command, measure

import gtsense
from gtsense.core.processes import threaded_map
from gtsense.model.features.encoders.transformer import Transformer
from gtsense.model.features.graphs import Graph, open_graph
from gtsense.text.passages import passages

PARTS = ("volume", "page", "book", "graph", "multilingual")


def write_distinct(texts: list[str], folder: Path, words: int) -> int:
    """The texts again and again, each time starting at another sentence. Returns the number of words."""
    folder.mkdir()
    written = 0
    for number, text in enumerate(cycle(texts)):
        pieces, turn = re.split(r"(?<=[.?!] )", text), number // len(texts)
        (folder / f"{number}.txt").write_text("".join(pieces[turn:] + pieces[:turn]), encoding="utf-8")
        if (written := written + len(text.split())) >= words:
            break
    return written


def parse(source: Path, model: str, *flags: str) -> Command:
    return [
        "-m",
        "gtsense",
        "parse",
        source,
        source.with_name("out.jsonl"),
        "--model",
        f"builtin:{model}",
        *flags,
    ]


def encoder() -> Transformer:
    found = gtsense.load("builtin:accurate").parser().stored.encoder
    assert isinstance(found, Transformer)
    return found


def show(work: str, result: str) -> None:
    print(f"| {work} | {result} |", flush=True)


def timed(folder: Path, model: str, words: int, other: Path | None) -> float:
    """Show a model's speed, and that of the other checkout's. Returns this one's seconds."""
    (few := folder.with_name("few.txt")).write_text("We stayed in because it rained.", "utf-8")
    results = []
    for checkout in (None, other) if other else (None,):
        measure(parse(few, model, "--no-track", "--language", "en"), checkout)  # builds the encoder's graph
        results.append(measure(parse(folder, model, "--no-track"), checkout))
        folder.with_name("out.jsonl").unlink()
    rates = (f"{words / seconds:,.0f} words a second, {memory:,.0f} MB" for seconds, memory in results)
    show(f"`{model}`, {words:,} words", "; the other checkout: ".join(rates))
    return results[0][0]


def volume(texts: list[str], scratch: Path, words: int, other: Path | None) -> None:
    words = write_distinct(texts, folder := scratch / "texts", words)
    seconds = timed(folder, "accurate", words, other)

    graph = encoder()
    windows = [
        it
        for path in folder.iterdir()
        for one in passages(path.read_text("utf-8"))
        for it in graph.read_words(one)
    ]
    graph.encode_words(windows[:1])
    with threaded_map() as map_in_threads:
        start = time.perf_counter()
        list(map_in_threads(lambda window: len(graph.encode_words([window])), windows))
        alone = time.perf_counter() - start
    show(
        "the int8 graph alone, over the same windows",
        f"{alone:.1f} s; `parse` takes {seconds / alone:.2f} times that",
    )

    timed(folder, "fast", words, None)
    timed(scratch / "more", "fast", write_distinct(texts, scratch / "more", 10 * words), other)


def page(texts: list[str], scratch: Path) -> None:
    (path := scratch / "page.txt").write_text(
        "".join(re.findall(r"\S+\s*", max(texts, key=len))[:500]), "utf-8"
    )
    with chdir(scratch):
        measure(["-m", "gtsense", "featurize", "--preset", "fast"])  # makes a store
        commands: list[Command] = [
            parse(path, "accurate"),
            parse(path, "accurate", "--no-track"),
            ["-c", "import mlflow"],
        ]
        times = [[measure(command)[0] for command in commands] for _ in range(6)][1:]
    tracked, untracked, floor = map(median, zip(*times, strict=True))
    result = f"{tracked:.1f} s, {tracked / floor:.2f} times `import mlflow`; untracked, {untracked:.1f} s"
    show("`accurate`, 500 words, warm and tracked", result)


def book(texts: list[str], scratch: Path) -> None:
    text = "\n\n".join(texts)
    for name, source in (
        ("one document", text),
        ("no line break or full stop", re.sub(r"[.?!\n]", " ", text)),
    ):
        results = []
        for words in (100_000, 1_000_000):
            (path := scratch / "book.txt").write_text(
                "".join(islice(cycle(re.findall(r"\S+\s*", source)), words)), "utf-8"
            )
            results.append(measure(parse(path, "fast", "--no-track")))
        longer, larger = np.divide(results[1], results[0])
        show(
            f"`fast`, {name}: a million words beside 100,000",
            f"{longer:.1f} times the time, {larger:.2f} times the memory",
        )


def graph(texts: list[str], scratch: Path) -> None:
    """On one thread. The peak is the best of many products that fit the processor's cache."""
    transformer, square = encoder(), Graph()
    weights, scales = np.ones((768, 768), np.int8), np.ones(768, np.float32)
    square.save(
        square.op("DynamicQuantizeMatMul", square.input("x", np.float32, [256, 768]), weights, scales),
        scratch / "peak.onnx",
    )
    session, inputs, best = open_graph(scratch / "peak.onnx"), {"x": np.ones((256, 768), np.float32)}, np.inf
    for _ in range(300):
        start = time.perf_counter()
        session.run(None, inputs)
        best = min(best, time.perf_counter() - start)
    peak = 2 * 256 * weights.size / best

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_profiling = 1, True
    options.profile_file_prefix = str(scratch / "profile")
    for name, length, places in (("a pair", 42, [20]), ("a window", 240, range(32, 239))):
        path = str(transformer.prepare()[0] / "encoder.onnx")
        session = onnxruntime.InferenceSession(path, options, disabled_optimizers=["SkipLayerNormFusion"])
        for _ in range(10):
            session.run(None, {"words": np.ones((1, length, 768), np.float32), "slot": np.array(places)})
        seconds, operations = Counter[str](), 0
        for event in json.loads(Path(session.end_profiling()).read_text()):
            if event["name"].endswith("kernel_time"):
                seconds[kind := event["args"]["op_name"]] += event["dur"]
                if kind == "DynamicQuantizeMatMul":
                    given, made = (
                        next(iter(event["args"][f"{it}_type_shape"][0].values()))
                        for it in ("input", "output")
                    )
                    operations += 2 * np.prod(given) * made[-1]
        share = seconds["DynamicQuantizeMatMul"] / seconds.total()
        rate = operations / seconds["DynamicQuantizeMatMul"] * 1e6
        show(
            f"matrix products in {name}",
            f"{share:.0%} of the time, at {rate / peak:.0%} of {peak / 1e9:.0f} billion operations a second",
        )


def multilingual(texts: list[str], scratch: Path) -> None:
    words = write_distinct(texts, folder := scratch / "multilingual", 30_000)
    timed(folder, "multilingual", words, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, help="a folder of .txt files to draw the input from")
    parser.add_argument("--words", type=int, default=80_000, help="for `accurate`: about a minute's work")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--beside", type=Path, help="another checkout, to time in `volume` too")
    options = parser.parse_args()
    texts = [path.read_text(encoding="utf-8") for path in sorted(options.texts.glob("*.txt"))]
    gtsense.load("builtin:accurate").parser().prepare()
    print("| work | result |\n|---|---|")
    with TemporaryDirectory() as folder:
        if "volume" in options.only:
            volume(texts, Path(folder), options.words, options.beside and options.beside.absolute())
        for part in (page, book, graph, multilingual):
            if part.__name__ in options.only:
                part(texts, Path(folder))


if __name__ == "__main__":
    main()
