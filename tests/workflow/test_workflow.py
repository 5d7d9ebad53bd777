"""The real workflow: its outputs, its reruns and its faults. One file, so that all share one finished run."""

import html
import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import qrl
from tests.workflow.driver import ENVIRONMENT, LEARNER, MAP, ROOT, STUDY, Study, stages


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


@pytest.fixture(scope="module")
def page(finished, tmp_path_factory):
    """In a browser, offline, and sent on without its folder."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    alone = shutil.copy(finished.reports / "index.html", tmp_path_factory.mktemp("alone"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests = browser.new_page(offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path(alone).as_uri())
        assert len(requests) == 1
        yield page


@pytest.mark.parametrize("width", [1280, 800, 375])
def test_the_page_fits_its_screen_and_its_menu_lasts(page, width):
    page.set_viewport_size({"width": width, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("#answer").bounding_box()["height"] < 720
    assert LEARNER in page.inner_text("#winners")
    page.evaluate("scrollTo(0, 2000)")
    assert page.locator("nav").bounding_box()["y"] == 0
    page.evaluate("scrollTo(0, 0)")


def test_on_a_phone_figures_are_whole_and_enlarge_by_tap_or_key(page):
    page.set_viewport_size({"width": 375, "height": 720})
    assert page.evaluate("[...document.images].every(image => image.getBoundingClientRect().right <= 375)")
    picture, button = page.locator(".picture img").first, page.locator(".picture > button").first
    pixels = "image => 8 / 72 * 150 * image.width / image.naturalWidth"  # of 8-point text
    button.click()
    assert picture.evaluate(pixels) >= 13
    page.mouse.click(100, 100)
    assert picture.evaluate(pixels) < 13
    button.press("Enter")
    assert page.evaluate("document.activeElement.closest(':modal') !== null")
    page.keyboard.press("Escape")
    assert picture.evaluate(pixels) < 13 and button.evaluate("button => button === document.activeElement")


def test_no_link_is_dead_and_no_script_runs(page, finished):
    assert page.evaluate("document.scripts.length") == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    dead = "[...document.links].filter(a => !a.download && !document.getElementById(a.hash.slice(1))).length"
    assert page.evaluate(dead) == 0
    saved_as = page.evaluate("[...document.querySelectorAll('figure a[download]')].map(a => a.download)")
    assert len({*saved_as}) == len(saved_as) and any(name.endswith("_score.pdf") for name in saved_as)
    with page.expect_download() as download:
        page.click("#winners >> text=summary.csv")
    assert download.value.path().read_bytes() == (finished.reports / "summary.csv").read_bytes()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_in_print_the_folds_are_open_and_no_column_is_cut(page, tmp_path):
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    text = " ".join(subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"], text=True).split())
    assert all(
        words in text for words in ("Regret against steps", "alpha_decay: 0.003", "tuning_seeds: 2", "Every setting")
    )
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 1000})  # A4 within its margins
    assert page.evaluate("document.documentElement.scrollWidth") <= 680
    page.emulate_media(media="null")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_summary_compiles_and_fits_an_article(finished, tmp_path):
    shutil.copy(finished.reports / "summary.tex", tmp_path)
    fitting = r"\setbox0\hbox{\input{summary}}\ifdim\wd0>\textwidth\errmessage{too wide}\fi\box0"
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + fitting + r"\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, stdin=subprocess.DEVNULL, check=True)
    assert (tmp_path / "paper.pdf").stat().st_size


def test_snakemakes_own_report_has_each_figure_with_its_caption(copy):
    copy.run("--report", copy.folder / "report.html")
    report = (copy.folder / "report.html").read_text("utf-8")
    figures = [figure for path in copy.reports.rglob("figures.json") for figure in json.loads(path.read_bytes())]
    assert "The whole report" in report and len(figures) > 5
    assert all(figure["title"] in report and " ".join(figure["caption"].split()[:3]) in report for figure in figures)
    assert "<script>alert" not in report


@pytest.mark.parametrize("flag", ["--rulegraph", "--dag"])
def test_the_graph_of_a_finished_study_shows_the_whole_chain(copy, flag):
    graph = copy.run(flag)
    chain = ("build_environment", "modify_environment", "learn_primary", "merge_states", "learn_merged", "write_report")
    assert all(f'label = "{rule}' in graph for rule in chain)


def test_forcerun_reruns_what_follows_and_until_stops(copy, finished):
    assert stages(copy.run("--forcerun", "merge_states", "--until", "learn_merged")) == {"merge_states", "learn_merged"}
    due = set(re.findall(r"^(\w+) +\d+$", copy.run("-n", "--forcerun", "learn_merged"), re.MULTILINE))
    assert due == {"learn_merged", "draw_environment", "draw_study", "write_report", "publish_report", "all", "total"}
    assert copy.tables() == finished.tables()


def test_a_dry_run_names_what_is_damaged_and_touches_nothing(copy):
    (model,) = copy.results("build*/*.npz")
    model.write_bytes(b"")
    (copy.reports / "summary.csv").unlink()
    before = copy.results("**/*")
    output = copy.run("-n")
    assert "build_environment" in output and "publish_report" in output
    assert copy.results("**/*") == before


def test_the_arrays_of_the_thesiss_stages_are_documented(finished):
    page = (ROOT / "docs" / "outputs.md").read_text("utf-8").partition("## The stages' files")[2]
    for stage in ("build_environment", "modify_environment", "learn_primary", "merge_states", "learn_merged"):
        for path in finished.results(f"{stage}/*.npz"):
            names = {".".join(re.sub(r"seed_\d+", "seed_0", name).split(".")[:2]) for name in np.load(path)}
            assert {name for name in names if f"`{name}`" not in page} == set()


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


def test_a_cut_off_or_lost_result_is_made_again_with_what_follows_and_nothing_else(copy, finished):
    (prepared,), (merged,), (report,) = map(copy.results, ("merge*/*.npz", "learn_m*/*.npz", "write*/*.zip"))
    prepared.write_bytes(prepared.read_bytes()[:500])
    report.write_bytes(b"")
    merged.unlink()
    (copy.reports / "summary.csv").unlink()
    following = {"draw_environment", "draw_study", "write_report", "publish_report"}
    assert stages(copy.run()) == {"merge_states", "learn_merged", *following}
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


def test_the_printed_config_reproduces_the_tables_through_ctrl_c_a_kill_and_a_second_run_at_once(finished, tmp_path):
    page = (finished.reports / "index.html").read_text("utf-8")
    study = Study(tmp_path / "study")
    study.write(html.unescape(re.search(r'<pre id="config">(.*?)</pre>', page, re.DOTALL)[1]))
    for stage, blow in (("learn_primary", signal.SIGINT), ("draw_environment", signal.SIGKILL)):
        kept = study.results()
        # Tests that were started in the background would pass on an ignored SIGINT.
        running = study.start(
            cores=2, start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        wait_for(running, lambda stage=stage: study.results(f"{stage}/*.log"))
        if blow == signal.SIGKILL:
            os.killpg(running.pid, signal.SIGSTOP)
            assert "cannot be locked" in study.run(fails=True)
        os.killpg(running.pid, blow)
        running.communicate()
        assert kept.items() <= study.results().items()
    study.run("--unlock")
    command = [sys.executable, "-c", "from qrl.cli import main; main()", "run", "../study.yaml", "--cores", "1"]
    done = subprocess.run(command, cwd=study.out, capture_output=True, text=True, check=True)
    assert study.tables() == finished.tables()
    assert done.stdout == (study.reports / "answer.txt").read_text("utf-8") + "\nThe report is reports/index.html\n"
    assert all(" jobs, " in line for line in done.stderr.splitlines() if line)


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
    clean.run()
    assert copy.tables() == clean.tables() != finished.tables()

    copy.write(STUDY)
    assert stages(copy.run()) == {"publish_report"}
    assert copy.tables() == finished.tables()
    assert (copy.reports / "notes.txt").read_text() == "mine"

    subprocess.run(
        [sys.executable, "-c", "from qrl.cli import main; main()", "prune", "../study.yaml"], cwd=copy.out, check=True
    )
    assert len(copy.results()) == len(finished.results())
    shutil.rmtree(copy.out / ".snakemake")  # the keys alone tell what is done
    assert "Nothing to be done" in copy.run()


def test_the_hunt_plays_and_pauses(page, tmp_path):
    runs = qrl.learn(qrl.environment(kind="pursuit", size=5, tree=False), method="q_learning", steps=5000, seeds=1)
    hunt = page.context.browser.new_page()
    hunt.goto(qrl.report(runs, path=tmp_path).as_uri())
    state = "document.getAnimations()[0].playState"
    assert hunt.evaluate(state) == "running"
    hunt.click("text=Pause")
    assert hunt.evaluate(state) == "paused"
    hunt.emulate_media(reduced_motion="reduce")
    hunt.reload()
    assert hunt.evaluate(state) == "paused"
    hunt.click("text=Play")
    assert hunt.evaluate(state) == "running"
