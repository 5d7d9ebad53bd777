import zipfile
from pathlib import Path

import pytest

from qrl.config.study import load_config
from qrl.scheduling.cache import write_specs
from qrl.scheduling.plan import plan_study
from qrl.scheduling.publishing import REPORTS, is_published, publish


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def publish_study(name, *environments):
    for bundle, files in (("top", ["index.html", "summary.csv"]), ("task", ["map.png"])):
        with zipfile.ZipFile(f"{bundle}.zip", "w") as archive:
            for file in files:
                archive.writestr(file, name)
    publish(name, ["", *environments], [Path("top.zip"), *[Path("task.zip")] * len(environments)])


def contents():
    return {path.relative_to(REPORTS).as_posix(): path.read_text() for path in REPORTS.rglob("[!.]*") if path.is_file()}


def test_what_left_the_study_goes_and_the_users_files_stay():
    publish_study("A", "one", "two", "three")
    for name in ("notes.txt", "two/mine.png", "three/map.png"):
        (REPORTS / name).write_text("mine")
    publish_study("B", "three", "notes.txt")
    assert not (REPORTS / "one").exists()
    assert contents() == {
        **dict.fromkeys(["index.html", "summary.csv", "three/map.png", "notes.txt/map.png"], "B"),
        **dict.fromkeys(["notes.txt.kept", "two/mine.png", "three/map.png.kept"], "mine"),
    }


def test_a_page_summary_or_index_of_the_users_own_is_kept(write):
    REPORTS.mkdir()
    Path("results").mkdir()
    mine = [REPORTS / "index.html", REPORTS / "summary.csv", Path("results/index.csv")]
    for path in mine:
        path.write_text("mine")
    for name in "AB":
        write_specs(plan_study(load_config([write("study.yaml", "environments: {a: {kind: hanoi}}")])))
        publish_study(name)
    assert {path: path.read_text() for path in Path().glob("*/*.kept*")} == {Path(f"{p}.kept"): "mine" for p in mine}


def test_a_report_counts_as_published_only_while_it_is_whole():
    publish_study("A", "one")
    assert is_published("A")
    assert not is_published("B")
    (REPORTS / "one" / "map.png").unlink()
    assert not is_published("A")


@pytest.mark.parametrize("operation", ["unlink", "replace"])
@pytest.mark.parametrize("survived", range(4))
def test_dying_at_any_point_mixes_no_studies_and_leaves_no_litter(monkeypatch, operation, survived):
    publish_study("A", "one", "two")
    real, calls = getattr(Path, operation), iter(range(100))

    def dying(*arguments, **options):
        if next(calls) == survived:
            raise KeyboardInterrupt
        return real(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, operation, dying)
        publish_study("B", "two", "three")
    assert len(set(contents().values())) <= 1
    publish_study("C", "four")
    assert contents() == dict.fromkeys(["index.html", "summary.csv", "four/map.png"], "C")
