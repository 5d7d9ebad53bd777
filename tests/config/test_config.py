import re

import jsonschema
import pytest
import yaml

from qrl.config.schema import config_schema
from qrl.config.study import load_config
from qrl.core.errors import InputError
from qrl.core.fingerprint import PACKAGE

ROOMS = "environments: {a: {kind: rooms}}\n"
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))
SHIPPED = [
    PACKAGE.parent / "config.yaml",
    PACKAGE / "starter" / "config.yaml",
    *sorted((PACKAGE.parent / "workflow" / "studies").glob("*.yaml")),
]


@pytest.fixture
def load(write):
    return lambda text, **overrides: load_config([write("study.yaml", text)], overrides)


def test_numbers_as_people_type_them(load):
    config = load("\ufeff" + ROOMS + "learners: {q: {method: sarsa, alpha: 1e-3, steps: 1e6}}\r\n", seeds="4")
    (learner,) = config.learners["q"]
    assert (learner.alpha, learner.steps, config.study.seeds) == (0.001, 10**6, 4)


def test_names_that_look_like_numbers_stay_names(load, write):
    write("t.csv", "")
    config = load("environments: {007: {kind: table, path: t.csv, start: 007}, no: {kind: maze}}")
    assert list(config.environments) == ["007", "no"]
    assert config.environments["007"].start == "007"


def test_lists_multiply_into_candidates(load):
    config = load(ROOMS + "learners: {q: {method: sarsa, alpha: [0.1, 0.2], merge: {clusters: [1, 2, 3]}, only: [a]}}")
    assert [(q.alpha, q.merge.clusters) for q in config.learners["q"]] == [
        (a, c) for a in (0.1, 0.2) for c in (1, 2, 3)
    ]


def test_a_key_may_serve_only_some_candidates(load):
    config = load(ROOMS + "learners: {q: {method: sarsa, epsilon: [0, 0.1], greedy_after: [5, 9]}}")
    assert len(config.learners["q"]) == 3


def test_one_number_of_bins_is_sized_for_every_dimension(load):
    for bounds in (", bounds: [[-1, 1], [-1, 1], [-1, 1], [-1, 1]]}}", "}}"):
        name, states = ("CartPole-v1", 20**4) if "bounds" in bounds else ("MountainCar-v0", 20**2)
        config = load(f"environments: {{a: {{kind: gymnasium, id: {name}, bins: 20{bounds}")
        assert config.environments["a"].size().states == states


def test_the_default_method_and_no_learners(load):
    assert load(ROOMS + "learners: {q: {}}").learners["q"][0].method == "qualitative"
    assert load(ROOMS + "learners: {}").learners == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("environments: {a: {kind: rooms, slipp: 0.1}}", "environments.a.slipp: unknown key; did you mean 'slip'"),
        (ROOMS + "seed: 3", "seed: unknown key; did you mean 'seeds'"),
        (ROOMS + "seeds: 3\nseeds: 4", "line 3: the key 'seeds' is repeated"),
        (
            "environments: {a: {kind: rooms, discount: 1.5}}",
            "environments.a.discount: should be less than or equal to 1",
        ),
        ("environments: {a: {kind: rooms, slip: .nan}}", "environments.a.slip"),
        ("environments: {a: {kind: rooms, start: [1]}}", "environments.a.start"),
        ("environments: {a: {kind: map, path: none.map}}", "environments.a.path: there is no file"),
        ("environments: {a: {kind: room}}", "environments.a.kind: 'room' is unknown; choose from rooms"),
        ("environments: {a: {kind: maze, width: 99999, height: 99999}}", "environments.a: .* the limit is"),
        ("environments: {a: {kind: pursuit, predators: 2, size: 99}}", "the limit is"),
        ("environments: {../x: {kind: rooms}}", "cannot name a folder"),
        ("environments: {summary.csv: {kind: rooms}}", "cannot name a folder"),
        ("environments: {a: {kind: rooms}, A: {kind: maze}}", "cannot name a folder"),
        (ROOMS + "learners: {q: {method: sarsa, alpha: []}}", "learners.q.alpha: the list of candidates is empty"),
        (ROOMS + "learners: {q: {method: sarsa, alpha: [0.1, 2]}}", "learners.q.alpha: should be"),
        (ROOMS + "learners: {q: {method: sarsa, shaping: [none, potential]}}", "learners.q: .* must all know the same"),
        (ROOMS + "learners: {q: {method: sarsa, shaping: td_bonus, alpha: 0.6}}", "at most 0.5"),
        (ROOMS + "learners: {q: {method: sarsa, merge: {episod: 3}}}", "learners.q.merge.episod: unknown key"),
        (ROOMS + "learners: {q: {only: [b]}}", "learners.q.only: there is no environment 'b'"),
        (ROOMS + "learners: {q: {method: independent_q}}", "needs an environment of kind pursuit"),
        (ROOMS + "learners: {q: {method: sarsa, subgoals: random}}", "learners.q.subgoals: has no effect"),
        (ROOMS + "learners: {q: {method: sarsa, beta: 0.1}}", "beta: has no effect without shaping: manual_reward"),
        (ROOMS + "learners: {q: {method: sarsa, potential_scale: [1, 2]}}", "potential_scale: has no effect"),
        (ROOMS + "learners: {q: {method: sarsa, epsilon: 0, greedy_after: 5}}", "greedy_after: has no effect"),
        (ROOMS + "learners: {q: {knows: nothing, modify: false}}", "modify: has no effect"),
        (ROOMS + "learners: {q: {only: []}}", "learners.q.only"),
        (
            ROOMS + "learners: {q: {method: sarsa, shaping: manual_reward, merge: [null, {}]}}",
            "must all merge",
        ),
        (
            "environments: {a: {kind: maze}, b: {kind: maze}}\nlearners: {q: {only: [a], steps: {b: 5}}}",
            "learners.q.steps: it does not run on 'b'",
        ),
        ("environments: {a: {kind: gymnasium, id: Taxi-v4, samples: 5}}", "samples: has no effect without bins"),
        ("environments: {a: {kind: table, path: study.yaml, layout: state_action_next}}", "layout: has no effect"),
        ("environments: {a: {kind: map, path: study.yaml, scenario_line: 2}}", "scenario_line: has no effect"),
        ("environments: {a: {kind: table, path: study.yaml, start: no}}", "start: should not be true or false"),
        ("environments: {a: {kind: rooms, slip: on}}", "slip: should not be true or false"),
        ("environments: &all {a: *all}", "aliases"),
        (ALIAS_BOMB, "aliases"),
        ("a: " + "[" * 5000, "nested too deeply"),
        ("environments: {a: [", "line 1"),
        ("", "should hold the keys"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_key(load, text, message):
    with pytest.raises(InputError, match=message) as caught:
        load(text)
    assert "\n" not in str(caught.value)


@pytest.fixture(scope="module")
def validator():
    jsonschema.Draft202012Validator.check_schema(schema := config_schema())
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("path", [path for path in SHIPPED if "office" not in path.name], ids=lambda path: path.stem)
def test_shipped_studies_are_valid_and_fit_the_schema(path, load, write, validator):
    write("16room_000.map", "S.G")
    for rules in [*SHIPPED[-1].parent.glob("*.py"), *SHIPPED[-1].parent.glob("*.txt")]:
        write(rules.name, rules.read_text("utf-8"))
    assert load(path.read_text("utf-8")).learners
    validator.validate(yaml.safe_load(path.read_bytes()))


def test_the_schema_refuses_a_misspelt_key(validator):
    with pytest.raises(jsonschema.ValidationError):
        validator.validate({"environments": {"a": {"kind": "rooms", "slipp": 1}}})


def test_each_block_of_the_readme_is_a_whole_study(load):
    blocks = re.findall(r"```yaml\n(.*?)```", (PACKAGE.parent / "README.md").read_text("utf-8"), re.DOTALL)
    assert len(blocks) == 3 and all(load(block).environments for block in blocks)
