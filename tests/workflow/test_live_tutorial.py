import pandas as pd

from tests.workflow.driver import follow_tutorial, shell


def test_the_live_tutorial(tmp_path):
    again = "qrl run config.yaml --dry-run"
    done = follow_tutorial("live.md", tmp_path, then=again)
    assert "far from the jetty: 1" in done.stdout
    assert "Nothing to be done" in done.stdout + done.stderr

    reports = tmp_path / "reports"
    summary = pd.read_csv(reports / "summary.csv").iloc[0]
    assert summary["knows"] == "observations" and summary["solved"] == summary["seeds"]
    assert "all figures are estimates" in (reports / "index.html").read_text("utf-8")
    assert all((reports / "harbour" / f"{name}.pdf").is_file() for name in ("returns", "groups", "value_and_policy"))

    simulator = tmp_path / "harbour.py"
    simulator.write_text(simulator.read_text().replace("-1.0, moored", "-2.0, moored"))
    done = shell(again, tmp_path)
    assert "learn_primary" in done.stdout + done.stderr
