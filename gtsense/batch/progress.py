"""A progress bar, on a terminal only."""

import time
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from gtsense.batch.chunks import Labelled
from gtsense.formats.protocol import Source


def with_progress(
    results: Iterator[Labelled], source: Source, file: Path | None, start: int
) -> Iterator[Labelled]:
    """Time left goes by the file's bytes, as its relations aren't counted in advance. A pipe has none."""
    layout = "{percentage:3.0f}%|{bar}| {desc}, {remaining} left" if file else "{desc}, {elapsed}"
    size = file.stat().st_size if file else None
    began, count = time.perf_counter(), 0
    with tqdm(
        desc="starting", total=size, initial=start, bar_format=layout, miniters=0, leave=False, disable=None
    ) as bar:
        for labelled in results:
            yield labelled
            count += labelled.tally.read
            rate = count / (time.perf_counter() - began)
            bar.set_description_str(f"{count:,} relations, {rate:,.0f}/s", refresh=False)
            bar.update(source.position() - bar.n)
