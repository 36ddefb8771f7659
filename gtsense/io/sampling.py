"""A random sample of the documents that `parse` reads."""

import heapq
import logging
from collections.abc import Iterator

from gtsense.core.storage import digest_of
from gtsense.io.records import BadRecord, Record, Source

log = logging.getLogger(__name__)


def lot(name: str, seed: int) -> int:
    """A document's random number. It depends on nothing else, so a larger sample holds every smaller one."""
    return int(digest_of(seed, name), 16)


def sampled(source: Source, size: int, seed: int) -> Source:
    """The documents with the highest lots, in their own order. One pass finds them, and holds only them.

    Every bad record is passed on, to be refused or set aside as it is without a sample.
    """

    def records() -> Iterator[Record]:
        best: list[tuple[int, int, Record]] = []
        count = 0
        for record in source.records:
            if isinstance(record[1], BadRecord):
                yield record
                continue
            count += 1
            push = heapq.heappush if len(best) < size else heapq.heappushpop
            push(best, (lot(record[1].name, seed), count, record))
        log.info("The sample has %s of the %s documents.", f"{len(best):,}", f"{count:,}")
        yield from (record for _, _, record in sorted(best, key=lambda it: it[1]))

    return source._replace(all_records=records())
