import jsonschema
import pytest
import yaml

from qrl.errors import InputError
from qrl.fingerprint import PACKAGE
from qrl.study.config import load_config
from qrl.study.schema import config_schema

ROOMS = "environments: {a: {kind: rooms}}\n"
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
    assert (learner.alpha, learner.steps, config.outline.seeds) == (0.001, 10**6, 4)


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
        ("environments: {a: [", "line 1"),
        ("", "should hold the keys"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_key(load, text, message):
    with pytest.raises(InputError, match=message) as caught:
        load(text)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("path", [path for path in SHIPPED if "office" not in path.name], ids=lambda path: path.stem)
def test_shipped_studies_are_valid_and_fit_the_schema(path, load, write):
    write("16room_000.map", "S.G")
    assert load(path.read_text("utf-8")).learners
    jsonschema.validate(yaml.safe_load(path.read_bytes()), config_schema())


def test_the_schema_refuses_a_misspelt_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"environments": {"a": {"kind": "rooms", "slipp": 1}}}, config_schema())
