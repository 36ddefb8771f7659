"""Look at an input's first records as they pass."""

from collections.abc import Callable, Iterator

from gtsense.io.protocol import Record

SAMPLE = 20  # records


def sampled(records: Iterator[Record], look: Callable[[list[Record]], object]) -> Iterator[Record]:
    """`look` gets them once they have passed, so that a slow pipe is not held back."""
    first = []
    for record in records:
        first.append(record)
        yield record
        if len(first) == SAMPLE:
            break
    look(first)
    yield from records
