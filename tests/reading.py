"""Short ways to ask a format about a file."""

import pickle

from gtsense.io.columns import PREDICTED_FIELDS
from gtsense.io.relations import numbered_relations, open_relations
from gtsense.io.writing import Layout, Row


def format_of(path):
    with open_relations(path) as source:
        return source.reader.format


def read_predictions(path):
    with open_relations(path) as source:
        yield from (relation for _, relation in numbered_relations(source, predicted=True))


def written(reader, records, predictions, probabilities=False):
    """The output for these records in their own format, through a reader that has been to another process."""
    reader, rows = pickle.loads(pickle.dumps(reader)), []
    for record, it in zip(records, predictions, strict=False):
        values = (it.sense, it.confidence, it.written())[: 2 + probabilities]
        rows.append(Row(values, *reader.decode(record, reader.row_and_relation)))
    layout = Layout(PREDICTED_FIELDS[: 2 + probabilities], tuple(reader.columns or ()))
    return reader.writer(layout).header() + reader.writer(layout).chunk(rows)
