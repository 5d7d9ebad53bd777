"""When the user's code runs again, and what is reused after it."""

import os
from pathlib import Path

import pytest

import qrl
from qrl.config.study import load_config
from qrl.scheduling import jobs
from qrl.scheduling.cache import write_specs
from qrl.scheduling.plan import plan_study
from qrl.scheduling.rebuilding import rebuild_models, reruns_notice
from qrl.scheduling.workers import Workers, error_in

LEARNER = (Path(__file__).parents[2] / "docs/examples/expected_sarsa.py").read_text()
RULES = "STARTS = [0]\noutcomes = lambda state: {'go': [(1, 0, pay, True)]}\n"
FILES = {
    "rules.py": "from package.inner.a import pay\ndef later():\n    import lazy\n" + RULES,
    "package/inner/a.py": "from ..b import pay",
    "package/b.py": "pay = 1",
    "my_env.py": "import gymnasium\nfrom lakes import Lake\ngymnasium.register('Lake-v0', Lake)",
    "lakes.py": "from gymnasium.envs.toy_text import FrozenLakeEnv as Lake",
    **dict.fromkeys(["one.py", "other.py"], LEARNER),
    **dict.fromkeys(["data/deep/r.txt", "parts/1.txt", "a [1].txt", "lazy.py", "results/x.txt", "late.txt"], "1"),
    "study.yaml": """
seeds: 1
environments:
  rules: {kind: python, path: rules.py, reads: [data, "parts/*.txt", "a [1].txt", results/x.txt]}
  lake: {kind: gymnasium, id: "my_env:Lake-v0", reads: []}
learners:
  one: {method: python, path: one.py, class: ExpectedSarsa, only: [rules], reads: [late.txt]}
  other: {method: python, path: other.py, class: ExpectedSarsa, only: [rules], reads: []}
""",
}
ONE, OTHER = "one on rules, seed 0", "other on rules, seed 0"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def workers():
    yield (started := Workers())
    started.stop()


def config():
    return load_config([Path("study.yaml")])


def keys(models=None):
    planned = plan_study(config(), models).jobs.values()
    return {job.label: job.key for job in planned if job.stage in ("build_environment", "learn_primary")}


def changed(before, after):
    return {label for label in after if after[label] != before[label]}


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        *((name, {"rules", ONE, OTHER}) for name in ("data/deep/r.txt", "data/new", "parts/2.txt", "a [1].txt")),
        *((name, {"rules", ONE, OTHER}) for name in ("package/b.py", "lazy.py", "results/x.txt")),
        *((name, {"lake"}) for name in ("my_env.py", "lakes.py")),
        *((name, {ONE}) for name in ("late.txt", "one.py")),
        *((name, set()) for name in ("parts/notes.md", "unrelated.py")),
    ],
)
def test_with_reads_only_the_source_its_imports_and_the_listed_files_count(monkeypatch, name, labels):
    before = keys()
    with Path(name).open("a") as file:
        file.write("\n2")
    os.utime(name, (0, 0))
    monkeypatch.setattr(jobs, "_THIS_RUN", "another")
    assert changed(before, keys()) == labels
    assert reruns_notice(config()) == ""


def test_without_reads_a_learner_runs_again_and_one_line_says_so(monkeypatch):
    Path("study.yaml").write_text(FILES["study.yaml"].replace(", reads: [late.txt]", ""))
    before = keys()
    monkeypatch.setattr(jobs, "_THIS_RUN", "another")
    assert changed(before, keys()) == {ONE}
    (line,) = reruns_notice(config()).splitlines()
    assert ": one. " in line and "reads: []" in line


def test_without_reads_a_model_is_built_again_and_keyed_by_its_content(workers):
    Path("study.yaml").write_text("environments: {rules: {kind: python, path: rules.py}}")
    Path("rules.py").write_text("import subprocess\npay = float(subprocess.getoutput('cat results/x.txt'))\n" + RULES)
    found = []
    for pay in ("1", "1.0", "2"):
        Path("results/x.txt").write_text(pay)
        found.append(keys(rebuild_models(config(), workers, 1, keep=pay == "2")))
    assert found[0] == found[1] and changed(found[1], found[2]) == set(found[2])
    assert [path.stem for path in Path("results").glob("*/*.npz")] == [found[2]["rules"]]


def test_a_module_that_no_import_statement_names_must_be_listed(workers):
    Path("rules.py").write_text("pay = __import__('package.b').b.pay\n" + RULES)
    write_specs(plan := plan_study(config()))
    job = plan.jobs[keys()["rules"]]
    assert not workers.carry_out(job.stage, job.spec_file, log := Path("log"), threads=1)
    assert "b.py, which the code loads; list it" in error_in(log) and not job.output.exists()


def test_a_pattern_that_matches_nothing_is_refused():
    with pytest.raises(qrl.InputError, match=r"reads: there is no file or folder .*\*\.csv"):
        qrl.environment(kind="python", path="rules.py", reads=["parts/*.csv"])
