import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

from tests.workflow.driver import ROOT


def test_the_live_tutorial(tmp_path):
    commands = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "live.md").read_text("utf-8"), re.DOTALL))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    again = "qrl run config.yaml --dry-run"
    done = subprocess.run(
        ["bash", "-ec", commands + again], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "far from the jetty: 1" in done.stdout
    assert "Nothing to be done" in done.stdout + done.stderr

    reports = tmp_path / "reports"
    summary = pd.read_csv(reports / "summary.csv").iloc[0]
    assert summary["knows"] == "observations" and summary["solved"] == summary["seeds"]
    assert "all figures are estimates" in (reports / "index.html").read_text("utf-8")
    assert all((reports / "harbour" / f"{name}.pdf").is_file() for name in ("returns", "groups", "value_and_policy"))

    simulator = tmp_path / "harbour.py"
    simulator.write_text(simulator.read_text().replace("-1.0, moored", "-2.0, moored"))
    assert "learn_primary" in subprocess.check_output(
        again.split(), cwd=tmp_path, env=environment, text=True, stderr=subprocess.STDOUT
    )
