"""What the figures and the page show, for each kind of task."""

import html
import json
import re
import shutil
import subprocess

import matplotlib
import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver

import qrl
from qrl.agents.registry import METHODS
from qrl.api.figures import _gathered
from qrl.config.study import parse_config
from qrl.environments.registry import KINDS
from qrl.reporting.figures.actions import ActionColours
from qrl.reporting.figures.canvas.choice import can_be_drawn, canvas_of
from qrl.reporting.figures.pdf import save_pdf
from qrl.reporting.figures.study import _steps_to_solve
from qrl.reporting.figures.style import Palette
from qrl.structure.neighbours import adjacency


@pytest.fixture(scope="module")
def rooms():
    task = qrl.environment(kind="rooms", rows=1, columns=2, room_size=5, slip=0.2, steps=30_000)
    plain = {"method": "q_learning", "seeds": 12}
    merge = {"episode": 3, "clusters": 1}
    return qrl.learn(task, name="plain", **plain), qrl.learn(task, name="merged", merge=merge, **plain)


def page_of(folder, *items):
    return re.sub(r"<[^>]+>", "", qrl.report(*items, path=folder).read_text("utf-8")).replace("\xa0", " ")


def test_every_wrong_cell_has_an_arrow_that_stays_within_it(rooms):
    task = rooms[0].task
    runs = qrl.learn(task, method="q_learning", steps=500, seeds=1)
    optimum, policy = qrl.solve(task), runs.policy()["probability"].to_numpy()
    wrong = np.unique(task.graph.state_of_pair[(policy > 0) & (optimum.gaps > 0)])
    (arrows,) = qrl.plot(runs, figure="policies").findobj(Quiver)
    assert len(wrong) > 10
    assert arrows.get_offsets().tolist() == task.layout.cells[wrong].tolist()
    assert np.hypot(arrows.U, arrows.V).max() < 1


def test_neighbouring_groups_differ_in_colour(rooms):
    task = rooms[0].task
    labels = qrl.merge(task, clusters=8).cluster
    one, other = (labels[side] for side in adjacency(task.graph).nonzero())
    colour = canvas_of(task)._colouring(labels, np.zeros(labels.max() + 1, bool))
    assert (colour[one] != colour[other])[one != other].all()


def test_merging_is_shown_beside_its_control_and_gets_a_verdict(rooms, tmp_path):
    page = page_of(tmp_path, *rooms)
    lost = pd.read_csv(tmp_path / "rooms" / "value_lost.csv").set_index("stage")
    optimal = qrl.solve(rooms[0].task).start_value
    assert lost.value_lost["never merged"] == pytest.approx(optimal - rooms[0].summary.final_value[0])
    assert "MergingHurts. merged on rooms: not solved on most seeds" in page
    assert "The manual reward" not in page.split("Terms")[1]
    assert "A walk to a goal through 1 × 2 rooms of 5 × 5 cells" in page
    assert not re.search(r"\binf\b|\bnan\b|\de[-+]\d|never to", page.split("Every setting")[0])


def test_taxi_is_shown_in_its_own_variables(tmp_path):
    task = qrl.environment(kind="gymnasium", id="Taxi-v4", tree=False)
    page = page_of(tmp_path, qrl.learn(task, method="q_learning", steps=100, seeds=1))
    assert "Subgoals: (row, column, passenger, destination) = (" in page
    assert re.search(
        r"q_learning\d+ of 400 statesrow \d, column \d, passenger [a-z ]+, destination (red|green|yellow|blue)", page
    )
    canvas = canvas_of(task)
    assert "of the 22, passenger is in the taxi." in page
    assert dict(zip(task.action_names, canvas._moves.tolist(), strict=True))["east"] == [1, 0]
    assert not (tmp_path / "gymnasium" / "policies.png").exists()


def test_a_small_table_gets_a_labelled_graph():
    rows = [("home", "walk", "work", 0.9, -1), ("home", "walk", "home", 0.1, -1)]
    task = qrl.environment(
        kind="table", data=pd.DataFrame(rows, columns=["state", "action", "next_state", "probability", "reward"])
    )
    assert {text.get_text() for text in qrl.plot(task).axes[0].texts} >= {"home", "work", "walk 0.9", "↻ walk 0.1"}


def test_where_there_is_nothing_to_show_there_is_no_figure(tmp_path):
    garnet, pursuit = (
        qrl.environment(kind="classic", name="garnet", tree=False),
        qrl.environment(kind="pursuit", size=5, tree=False),
    )
    page = page_of(tmp_path, garnet, pursuit)
    drawn = [
        [figure["name"] for figure in json.loads((tmp_path / name / "figures.json").read_text())]
        for name in ("classic", "pursuit")
    ]
    assert drawn == [["risk"], ["values", "risk"]]
    assert not can_be_drawn(garnet)
    assert "The optimal policy, in the 15" in page


def test_across_tasks_learners_are_compared_at_equal_steps(tmp_path):
    tasks = [qrl.environment(kind="hanoi", disks=disks, tree=False) for disks in (3, 4)]
    budgets = {"short": 300, "long": 30_000}
    runs = [
        qrl.learn(task, method="q_learning", name=name, steps=steps, seeds=4)
        for task in tasks
        for name, steps in budgets.items()
    ]
    qrl.report(*runs, path=tmp_path)
    means = pd.read_csv(tmp_path / "interquartile_mean.csv").pivot(
        index="share_of_steps", columns="learner", values="interquartile_mean"
    )
    assert (means.short == means.long).all()
    assert np.load(tmp_path / "scores.npz")["scores"].mean(axis=(1, 2)).argmax() == 1


def printed_config(page):
    found = re.search(r'<pre id="config">(.*?)</pre>', page.read_text("utf-8"), re.DOTALL)
    return found and yaml.safe_load(html.unescape(found[1]))


def test_python_calls_print_the_config_that_repeats_them_if_there_is_one(rooms, tmp_path):
    config = parse_config(printed_config(qrl.report(*rooms, path=tmp_path)))
    assert config.study.seeds == 12
    assert config.environments["rooms"].bare() == rooms[0].task.settings.bare()
    assert config.learners["merged"][0].merge == rooms[1].candidates[0].merge
    made = qrl.environment(kind="python", function=lambda state: {} if state else {"go": [(1, 1, -1)]}, starts=[0])
    assert printed_config(qrl.report(made, path=tmp_path)) is None


def test_a_printed_config_names_no_folder_of_the_users(write, tmp_path):
    path = write("floor.txt", "S.G")
    recipe = parse_config({"environments": {"a": {"kind": "map", "path": str(path)}}}).recipe
    assert (yaml.safe_load(recipe.config)["environments"]["a"]["path"], recipe.files) == ("floor.txt", ["floor.txt"])


def test_every_method_and_kind_has_its_sentence():
    assert all("description" in vars(method) for method in METHODS.values())
    assert all("describe" in vars(kind) for kind in KINDS.values())


def test_a_learner_with_too_few_seeds_for_an_interval_still_gets_its_dot():
    runs = qrl.learn(qrl.environment(kind="hanoi", disks=2), method="q_learning", alpha=1, steps=2000, seeds=2)
    tasks, appearance = _gathered((runs,), {})
    (ax,) = _steps_to_solve(tasks, Palette(appearance)).figure.axes
    assert any(runs.summary.steps_to_solve[0] in each.get_offsets()[:, 0] for each in ax.collections)


def test_taxis_maps_name_its_stops_and_none_is_empty():
    (ax, _) = qrl.plot(qrl.environment(kind="gymnasium", id="Taxi-v4"), figure="values").axes
    texts = [text.get_text() for text in ax.texts]
    assert texts.count("R") == 16 and "in the taxi, red" in texts and "red, red" not in texts
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("column", "row")


def test_quantities_are_listed_in_order_beside_as_before():
    names = ["(as before)", "order 10", "no order", "order 2", "order 5", "order 1"]
    assert [*ActionColours(names).key(np.arange(6))] == [names[at] for at in (0, 2, 5, 3, 4, 1)]


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler")
def test_a_pdf_looks_as_it_would_in_the_whole_font(tmp_path):
    (ax := (figure := Figure()).subplots()).plot([-1, 1000], label="AVery fine office, 3×")
    ax.set(title="Жёлтый é", xlabel=r"Q($\lambda$)", ylabel="≤ 2")
    ax.legend()
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(tmp_path / "whole.pdf")
        save_pdf(figure, tmp_path / "cut.pdf", 100)
    whole, cut = (subprocess.check_output(["pdftoppm", tmp_path / name]) for name in ("whole.pdf", "cut.pdf"))
    assert cut == whole
