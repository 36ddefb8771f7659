import re
from pathlib import Path

import pandas as pd
import pytest

import gtsense
from gtsense.core.found import ROW_FIELDS
from gtsense.core.senses import ENGLISH, PDTB3, SCHEMES, own_scheme, roles_of

TEXT = "We stayed in because it rained."
READERS = {
    ".csv": pd.read_csv,
    ".parquet": pd.read_parquet,
    ".jsonl": lambda it: pd.read_json(it, lines=True),
}


@pytest.mark.parametrize("scheme", SCHEMES.values(), ids=SCHEMES)
def test_the_opposite_sense_swaps_the_roles_and_a_sense_without_a_direction_has_none(scheme):
    for sense in set(scheme.senses) - {"Hypophora"}:
        roles, opposite = roles_of(sense, scheme), scheme.opposite(sense)
        assert roles_of(opposite, scheme) == roles[::-1]
        assert len(set(roles) - {""}) == (0 if opposite == sense else 2)


def test_the_role_that_a_name_gives_is_on_the_side_that_it_names():
    named = {"cond": "condition", "negcond": "negative condition", "goal": "goal", "denier": "outcome"}
    named |= {"excpt": "exception", "instance": "example", "detail": "detail", "manner": "manner"}
    matches = [it for sense in PDTB3.senses if (it := re.match(r".*Arg([12])-as-(\w+)", sense))]
    assert len(matches) == 18
    for match in matches:
        assert roles_of(match[0], PDTB3)[int(match[1]) - 1] == (named | {"subst": "chosen"})[match[2]]
    for scheme in (PDTB3, ENGLISH):
        assert roles_of("Contingency.Cause.Result", scheme) == ("cause", "effect")
        assert roles_of("Temporal.Asynchronous.Precedence", scheme) == ("earlier", "later")
    assert roles_of("why", own_scheme(["why"])) == ("", "")


@pytest.mark.parametrize("suffix", READERS)
def test_rows_say_which_side_is_the_cause(here, suffix):
    Path("walk.txt").write_text(TEXT)
    here("parse", "walk.txt", f"out{suffix}")
    (row,) = READERS[suffix](f"out{suffix}").itertuples()
    assert {row.arg1_role: row.arg1, row.arg2_role: row.arg2} == {
        "effect": "We stayed in",
        "cause": "it rained",
    }


@pytest.mark.parametrize(
    ("view", "text", "roles"),
    [
        ({"senses": "conll-en"}, TEXT, ("effect", "cause")),
        ({"level": 2}, TEXT, ("", "")),
        ({}, "The door opens if you press the button.", ("consequence", "condition")),
        ({"senses": "conll-en"}, "The door opens if you press the button.", ("", "")),
    ],
)
def test_the_roles_follow_the_view(view, text, roles):
    document = gtsense.load("builtin:fast", **view).parse(text)
    assert [(it.arg1_role, it.arg2_role) for it in document] == [roles]
    assert gtsense.to_frame(document)[["arg1_role", "arg2_role"]].values.tolist() == [list(roles)]


def test_the_spark_type_of_served_rows_has_every_field():
    from gtsense.tracking.serving import RELATIONS_TYPE

    assert tuple(re.findall(r"(?:struct<|, )(\w+) ", RELATIONS_TYPE)) == ROW_FIELDS
