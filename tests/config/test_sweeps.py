import pytest

from qrl import InputError
from qrl.config.study import parse_config

ROOMS = {"kind": "rooms", "sweep": {"slip": [0, 0.1], "rows": [1, 2]}}


def test_keys_multiply_and_a_sweeps_name_stands_for_all_of_it():
    learners = {"some": {"only": ["r"], "steps": {"r": 7}}}
    config = parse_config({"environments": {"r": ROOMS, "h": {"kind": "hanoi"}}, "learners": learners})
    names = [f"r (slip={slip}, rows={rows})" for slip in (0, 0.1) for rows in (1, 2)]
    assert list(config.environments) == [*names, "h"]
    assert (config.environments[names[2]].slip, config.environments[names[2]].rows) == (0.1, 1)
    assert config.learners["some"][0].steps == dict.fromkeys(names, 7)
    assert not config.learners_on("h")


def test_nested_keys_and_after_a_sweep():
    first = {"kind": "pursuit", "rewards": {"step": -1}, "sweep": {"rewards": {"capture": [1, 2]}}}
    later = {"kind": "pursuit", "after": "first", "sweep": {"rewards.capture": [2]}}
    environment = parse_config({"environments": {"first": first, "later": later}}).environments[
        "later (rewards.capture=2)"
    ]
    assert (environment.rewards.capture, environment.after) == (2, "first (rewards.capture=2)")


@pytest.mark.parametrize(
    ("environments", "why"),
    [
        ({"r": ROOMS | {"slip": 0.3}}, "slip is also set outside"),
        ({"r": {"kind": "rooms", "sweep": {"slip": 0.1}}}, "should give a list"),
        ({"r": {"kind": "rooms", "sweep": {"slp": [0]}}}, "did you mean 'slip'"),
        ({"r": {"kind": "rooms", "sweep": {"rows": [*range(99)], "columns": [*range(99)]}}}, "the limit is 1,000"),
        ({"r": ROOMS, "s": {"kind": "rooms", "after": "r"}}, "sweep the same values"),
        ({"r": {"kind": "rooms", "after": "s"}, "s": {"kind": "rooms", "after": "r"}}, "circle"),
        ({"r": {"kind": "rooms", "after": "t"}}, "no environment 't'"),
    ],
)
def test_mistakes(environments, why):
    with pytest.raises(InputError, match=why):
        parse_config({"environments": environments})


def test_objects_come_only_from_python(tmp_path):
    with pytest.raises(InputError, match="data: can be given only from Python"):
        parse_config({"environments": {"t": {"kind": "table", "data": {"P": [[[1]]], "R": [1]}}}}, tmp_path)
