"""Short ways to ask a format about a file."""

from gtsense.io import open_source


def format_of(path):
    with open_source(path) as source:
        return source.codec.format


def read_predictions(path):
    with open_source(path) as source:
        yield from map(source.codec.decode_prediction, source.records())
