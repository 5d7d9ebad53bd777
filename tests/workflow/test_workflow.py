"""The real workflow: its outputs, its reruns and its faults. One file, so that all share one finished run."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import qrl
from tests.workflow.driver import ENVIRONMENT, LEARNER, MAP, STUDY, Study, stages


def test_the_numbers_are_those_of_the_python_calls(finished):
    task = qrl.environment(kind="map", path=finished.folder / "ma carte.txt", slip=0.1, steps=3000)
    runs = qrl.learn(task, method="q_learning", shaping="manual_reward", merge={"episode": 20, "clusters": 3}, seeds=7)
    curves = pd.read_csv(finished.reports / "curves.csv")
    assert curves.query("learner == 'published'")["value"].tolist() == pytest.approx(
        runs.curves.query("seed < 5")["value"].tolist(), rel=1e-15
    )
    assert pd.read_csv(finished.reports / "environments.csv")["optimal_value"][0] == pytest.approx(
        qrl.solve(task).start_value
    )
    assert np.load(finished.reports / "scores.npz")["scores"].shape == (2, 5, 1)


def test_names_stay_text_and_nothing_is_written_elsewhere(finished):
    assert sorted(path.name for path in finished.out.iterdir()) == [".snakemake", "reports", "results"]
    assert pd.read_csv(finished.reports / "summary.csv")["learner"][0] == "'" + LEARNER
    assert r"\$\textbackslash{}bad\_ \& 100\%" in (finished.reports / "summary.tex").read_text("utf-8")
    assert str(finished.folder.parent) not in (finished.reports / "index.html").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_works_offline_in_a_browser(finished, width):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((finished.reports / "index.html").as_uri())
        assert len(requests) == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("document.scripts.length") == 0
        assert LEARNER in page.inner_text("#answer")
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 15
        links = page.evaluate("[...document.links].filter(a => !a.hash).map(a => decodeURIComponent(a.pathname))")
    assert len(links) > 3 * 15
    assert all(map(os.path.isfile, links))


def test_a_second_run_does_no_work_even_without_snakemakes_notes(copy):
    shutil.rmtree(copy.out / ".snakemake")
    assert "Nothing to be done" in copy.run(cores=1)


def test_snakemakes_own_report(copy):
    copy.run("--report", copy.folder / "report.html")
    assert "The whole report" in (copy.folder / "report.html").read_text("utf-8")


def test_a_bad_config_stops_before_any_job(copy):
    copy.write(STUDY.replace("slip", "slipp"))
    output = copy.run(fails=True)
    assert output.strip().endswith("slipp: unknown key; did you mean 'slip'?")
    assert "Traceback" not in output


def test_a_failed_run_leaves_the_old_report_whole(copy, finished):
    copy.write(STUDY, MAP.replace(".......", "...#..."))
    output = copy.run(fails=True)
    assert output.endswith("is walled off from the goal\n")
    assert "Traceback" not in output
    assert copy.tables() == finished.tables()
    assert (copy.reports / "index.html").exists()


def test_a_cut_off_or_lost_result_is_made_again_and_nothing_else(copy, finished):
    (model,), (merged,), (report,) = (
        copy.results(f"{s}/*.{e}") for s, e in (("build*", "npz"), ("learn_m*", "npz"), ("write*", "zip"))
    )
    model.write_bytes(model.read_bytes()[:500])
    report.write_bytes(b"")
    merged.unlink()
    (copy.reports / "summary.csv").unlink()
    assert stages(copy.run()) == {"build_environment", "learn_merged", "write_report", "publish_report"}
    assert copy.tables() == finished.tables()


def test_a_full_disk(copy, finished):
    for path in [*copy.results("write*/*.zip"), *copy.results("publish*/*.done")]:
        path.unlink()
    output = copy.run(fails=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    assert "the disk is full" in output
    assert "Traceback" not in output
    assert stages(copy.run()) == {"write_report", "publish_report"}
    assert copy.tables() == finished.tables()


def wait_for(running, found):
    while not found():
        assert running.poll() is None, running.stdout.read()
        time.sleep(0.02)


def test_ctrl_c_while_learning_a_kill_while_drawing_and_a_second_run_at_once(finished, tmp_path):
    study = Study(tmp_path / "study")
    study.write(STUDY)
    for stage, blow in (("learn_primary", signal.SIGINT), ("draw_environment", signal.SIGKILL)):
        kept = study.results()
        # Tests that were started in the background would pass on an ignored SIGINT.
        running = study.start(start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        wait_for(running, lambda stage=stage: study.results(f"{stage}/*.log"))
        if blow == signal.SIGKILL:
            os.killpg(running.pid, signal.SIGSTOP)
            assert "cannot be locked" in study.run(fails=True)
        os.killpg(running.pid, blow)
        running.communicate()
        assert kept.items() <= study.results().items()
    study.run("--unlock")
    study.run()
    assert study.tables() == finished.tables()


def test_random_edits_end_as_a_clean_run_would(copy, finished, tmp_path):
    rng, config, grid = random.Random(2), STUDY, MAP
    edits = [
        ("alpha: 0.5", "alpha: [0.3, 0.6]"),
        ("seeds: 5", "seeds: 6"),
        ("clusters: 3", "clusters: 1"),
        ("published:", "thesis:"),
        (ENVIRONMENT, "plain"),
        ("*..#", "...#"),
    ]
    rng.shuffle(edits)
    (copy.reports / "notes.txt").write_text("mine")
    for number, (old, new) in enumerate(edits):
        config, grid = config.replace(old, new), grid.replace(old, new)
        copy.write(config, grid)
        os.utime(copy.folder / "ma carte.txt", (0, 0))
        if number % 2:
            copy.run(*["learning"] * (number < len(edits) - 1))
    clean = Study(tmp_path / "clean")
    clean.write(config, grid)
    clean.run(cores=1)
    assert copy.tables() == clean.tables() != finished.tables()

    copy.write(STUDY)
    assert stages(copy.run()) == {"publish_report"}
    assert copy.tables() == finished.tables()
    assert (copy.reports / "notes.txt").read_text() == "mine"

    subprocess.run(
        [sys.executable, "-c", "from qrl.cli import main; main()", "prune", "../study.yaml"], cwd=copy.out, check=True
    )
    assert len(copy.results()) == len(finished.results())
    assert "Nothing to be done" in copy.run()
