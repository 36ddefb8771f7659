"""Gold files and answers to them, for the commands that score."""

import json
from pathlib import Path

from click.testing import CliRunner

from gtsense.cli import main
from gtsense.core.relation import Prediction
from gtsense.io.relations import open_relations
from tests.reading import written

GOLD = Path(__file__).parent.parent / "examples" / "relations.json"
REASON, CONTRAST = "Contingency.Cause.Reason", "Comparison.Contrast"


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def gold_lines():
    return [json.loads(line) for line in GOLD.read_text().splitlines()]


def output_lines(wrong=()):
    """The example's right answers, but for the given senses by ID."""
    return [
        line
        | {
            span: {"TokenList": [token[2] for token in line[span]["TokenList"]]}
            for span in ("Arg1", "Arg2", "Connective")
        }
        | {"Sense": [dict(wrong).get(line["ID"], line["Sense"][0])]}
        for line in gold_lines()
    ]


def write(name, lines):
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return name


PAIRS = [
    ("=it rained", "so we stayed in", "Cause"),
    ("it rained", "we went out", "contrast"),
    ("it rained", "we went out", " Contrast"),
    ("it rained", "the roof leaked", "cause"),
]


def pairs_file(suffix, pairs=PAIRS):
    path = Path(f"gold.{suffix}")
    if suffix == "jsonl":
        return write(path, [dict(zip(("arg1", "arg2", "sense"), pair, strict=True)) for pair in pairs])
    if suffix == "rels":
        header = "doc unit1_toks unit2_toks unit1_txt unit2_txt s1_toks s2_toks unit1_sent unit2_sent dir"
        rows = [[*header.split(), "rel_type", "orig_label", "label"]]
        kinds = ["implicit"] * (len(pairs) - 1) + ["explicit"]
        rows += [["d", *["1-2", "3-5", a, b] * 2, "1<2", kinds.pop(), sense, sense] for a, b, sense in pairs]
    else:
        rows = [("arg1", "arg2", "sense"), *pairs]
    path.write_text("".join(("," if suffix == "csv" else "\t").join(row) + "\n" for row in rows))
    return path


def labelled(gold, senses):
    """The output that `gtsense predict` writes for a model that gives these senses."""
    out = gold.with_stem("out")
    with open_relations(gold) as source:
        predictions = [Prediction(sense, 0.9, {sense: 0.9}) for sense in senses]
        out.write_bytes(written(source.reader, source.records, predictions))
    return out
