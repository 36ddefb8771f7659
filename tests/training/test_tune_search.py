"""The search itself, on functions that cost nothing."""

import math

import pytest

from gtsense.core.errors import UsageError
from gtsense.core.settings import Settings, load_preset
from gtsense.training import search as searching
from gtsense.training.search import (
    Trial,
    counted,
    default_point,
    next_point,
    random_starts,
    search_space,
    should_prune,
    winner,
)

RATE = {"low": 0.001, "high": 0.5, "log": True}


def sweep(ranges, value, total, past=(), **defaults):
    settings = Settings().changed({"search": ranges} | defaults)

    space, first, trials = search_space(settings, "explicit"), default_point(settings, "explicit"), list(past)
    while len(counted(trials)) < total and (
        point := next_point(space, first, random_starts(total), 0, trials)
    ):
        objective = value(point)
        trials.append(
            Trial(point, "diverged", 100.0) if objective is None else Trial(point, "completed", objective)
        )
    return trials


def bowl(point):
    return (math.log10(point["learning_rate"]) + 2) ** 2


def test_the_paper_preset_searches_table_1_with_whole_sizes_and_a_log_learning_rate():
    space = {axis.name: axis for axis in search_space(load_preset("paper"), "non_explicit")}
    assert len(space) == 11
    assert (type(space["lstm1"]).__name__, space["lstm1"].bounds) == ("Integer", (64, 320))
    assert (space["learning_rate"].prior, space["learning_rate"].bounds) == ("log-uniform", (0.001, 0.5))


def test_the_search_finds_a_minimum_and_a_resumed_one_takes_the_same_path():
    whole = sweep({"learning_rate": RATE}, bowl, 8)
    assert whole[0].point == {"learning_rate": 0.1}
    assert winner(whole).point["learning_rate"] == pytest.approx(0.01, rel=0.3)
    assert len({trial.point["learning_rate"] for trial in whole}) == 8
    assert sweep({"learning_rate": RATE}, bowl, 8, past=whole[:2]) == whole


def test_the_gaussian_process_picks_at_least_as_many_points_as_chance(monkeypatch):
    starts, real = [], searching.gp_minimize

    def spy(*arguments, **options):
        starts.append(options["n_initial_points"])
        return real(*arguments, **options)

    monkeypatch.setattr(searching, "gp_minimize", spy)
    sweep({"learning_rate": RATE, "dropout1": {"low": 0, "high": 0.9}}, bowl, 4)
    assert starts == [1, 0, 0]
    assert all(2 * random_starts(total) < total for total in range(1, 50))


def test_defaults_outside_the_space_are_still_the_first_trial_and_points_are_plain_numbers():
    trials = sweep({"learning_rate": RATE, "dense1": {"low": 8, "high": 16}}, bowl, 3, learning_rate=2.0)
    assert trials[0].point == {"learning_rate": 2.0, "dense1": 0}
    for trial in trials[1:]:
        assert [type(value) for value in trial.point.values()] == [float, int]
        assert trial.point["learning_rate"] <= 0.5 and 8 <= trial.point["dense1"] <= 16


def test_failed_trials_count_but_never_win():
    trials = sweep({"learning_rate": RATE}, lambda p: None if p["learning_rate"] >= 0.1 else 500 + bowl(p), 4)
    assert len(trials) == 4 and trials[0].outcome == "diverged"
    assert winner(trials).outcome == "completed"


def test_an_interrupted_point_is_not_tried_again_unless_it_is_the_defaults():
    first, second = sweep({"learning_rate": RATE}, bowl, 3)[:2]
    resumed = sweep({"learning_rate": RATE}, bowl, 3, past=[first, Trial(second.point, "interrupted")])
    assert len({trial.point["learning_rate"] for trial in resumed}) == 4
    assert sweep({"learning_rate": RATE}, bowl, 1, past=[Trial(first.point, "interrupted")])[-1] == first


def test_running_trials_send_the_search_elsewhere_and_leave_its_random_points_as_they_were():
    space = search_space(Settings().changed({"search": {"learning_rate": RATE}}), "explicit")
    trials = sweep({"learning_rate": RATE}, bowl, 5)
    first, second = trials[0].point, trials[1].point
    assert next_point(space, first, 2, 0, [], [first, second]) == trials[2].point
    alone = next_point(space, first, 2, 0, trials)
    beside = next_point(space, first, 2, 0, trials, [alone])
    assert beside["learning_rate"] != pytest.approx(alone["learning_rate"], rel=0.05)


def test_a_small_space_is_used_up_without_a_repeat():
    trials = sweep({"patience": {"low": 2, "high": 4}}, lambda point: float(point["patience"]), 6)
    assert sorted(trial.point["patience"] for trial in trials) == [2, 3, 4]


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({}, "no search space"),
        ({"optimizer": {"low": 0, "high": 1}}, "can change only"),
        ({"dropout1": {"low": 0.5, "high": 0.1}}, "below high"),
        ({"dropout1": {"low": 0, "high": 0.5, "log": True}}, "log scale"),
        ({"dropout1": {"low": 0, "high": 1}}, "dropout1 reaches 1"),
        ({"dense1": {"low": 1.5, "high": 8}}, "dense1 reaches 1.5"),
    ],
)
def test_a_bad_space_is_refused_before_any_training(ranges, message):
    with pytest.raises(UsageError, match=message):
        search_space(Settings().changed({"search": ranges}), "explicit")


def test_the_gaussian_process_does_not_take_a_short_trial_for_a_bad_point():
    trials = [
        Trial({"learning_rate": 0.1}, "completed", 1.0, (2.0, 1.5, 1.0)),
        Trial({"learning_rate": 0.2}, "ended early", 1.75, (2.0, 1.75)),
        Trial({"learning_rate": 0.5}, "diverged", 100.0),
    ]
    space = search_space(Settings().changed({"search": {"learning_rate": RATE}}), "explicit")
    assert list(searching.surrogate(space, trials, 0).func_vals) == [1.0, 1.25, 1.75]


def test_only_a_trial_that_is_both_behind_and_slow_is_hopeless():
    past = [Trial({}, "completed", 1.5, (2.0, 1.8, 1.6, 1.5)), Trial({}, "diverged", 100.0)]
    assert should_prune([2.5, 2.45], past)
    assert not should_prune([2.5], past)
    assert not should_prune([2.5, 2.0], past)
    assert not should_prune([1.79, 1.78], past)
    assert not should_prune([2.5, 2.45], [])
