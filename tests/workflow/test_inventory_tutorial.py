import re

import pandas as pd
import pytest

from tests.workflow.driver import ROOT, follow_tutorial, visible_text


def test_the_inventory_tutorial(tmp_path):
    printed = follow_tutorial("inventory.md", tmp_path).stdout
    quoted = re.findall(r"^> (.*)", (ROOT / "docs" / "inventory.md").read_text("utf-8"), re.MULTILINE)
    assert quoted and all(sentence in printed for sentence in quoted)

    assert printed.endswith("order 5\n")

    reports = tmp_path / "reports"
    policies = pd.read_csv(reports / "policies.csv", index_col="policy")
    assert policies["mean"].to_dict() == pytest.approx({"best policy": 4.3953, "today": 4.639}, abs=5e-4)
    assert (policies["percentile_5"] < policies["mean"]).all()
    assert (policies["percentile_95"] < policies["mean_of_worst_5_percent"]).all()
    assert pd.read_csv(reports / "shop/losses_by_choice.csv")["loss"].sum() == pytest.approx(0.2434, abs=1e-4)
    assert pd.read_csv(reports / "summary.csv")["final_cost"].item() == pytest.approx(4.639, abs=5e-4)

    assert pd.read_csv(reports / "environments.csv")["tree_score"].item() >= 0.98

    for page in (reports / "index.html", tmp_path / "what_if/reports/index.html"):
        text = visible_text(page)
        assert "The decision" in text and "on_hand" in text
        assert not re.findall(r"step|seed|thesis|subgoal|modify", text, re.IGNORECASE)
    swept = pd.read_csv(tmp_path / "what_if/reports/sweep_value_shop_options_penalty.csv")
    costs = swept.pivot_table("mean", "value", "policy")
    assert costs.loc[4].tolist() == pytest.approx(policies["mean"].tolist())
    assert costs["best policy"].is_monotonic_increasing and (costs["best policy"] < costs["today"]).all()
