"""`qualitative` against the best baseline on equal knowledge, from the reports of workflow/studies/suite.yaml."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import heading, row

FIRST_CHECKPOINT = 10  # steps; a task that is solved before it counts as solved there


def geometric_mean(ratios: list[float]) -> str:
    return f"{np.exp(np.log(ratios).mean()):.2f}"


def main(reports: Path) -> None:
    summary = pd.read_csv(reports / "summary.csv")
    at_first = (
        pd.read_csv(reports / "curves.csv").query("step == 0").groupby(["environment", "learner"])["score"].mean()
    )
    # A learner whose median seed never solved the task needs more than the budget, and is counted at that.
    summary["needed"] = summary["steps_to_solve"].clip(FIRST_CHECKPOINT, summary["steps"])
    for knows, suffix in (("nothing", ""), ("graph", "_graph")):
        columns = "Steps", "Seeds solved", "Best baseline", "Its steps", "Times fewer", "Regret", "Dangers"
        heading(f"knows: {knows}", "Task", *columns, "Score at step 0: ours, its")
        fewer, regret, dangers = [], [], []
        for task, rows in summary[summary["knows"] == knows].groupby("environment", sort=False):
            rows = rows.set_index("learner")
            ours, sampler = rows.loc[f"qualitative{suffix}"], rows.loc[f"psrl{suffix}"]
            best = rows.drop(ours.name).sort_values(["steps_to_solve", "solved"], ascending=[True, False]).iloc[0]
            fewer.append(best.needed / ours.needed)
            regret.append(ours.regret / sampler.regret if sampler.regret else 1.0)
            dangers += [ours.bad_entries / sampler.bad_entries] if sampler.bad_entries else []
            steps = [f"{each.steps_to_solve:,.0f}".replace("inf", "never") for each in (ours, best)]
            ratios = f"{fewer[-1]:.2g}", f"{regret[-1]:.2f}", f"{dangers[-1]:.2f}" if sampler.bad_entries else ""
            scores = f"{at_first[task, ours.name]:.2f}, {at_first[task, best.name]:.2f}"
            row(task, steps[0], ours.solved, best.name.removesuffix("_graph"), steps[1], *ratios, scores)
        row(
            "**Geometric mean**",
            "",
            "",
            "",
            "",
            *(f"**{geometric_mean(each)}**" for each in (fewer, regret, dangers)),
            "",
        )

    observations(summary)


def observations(summary: pd.DataFrame) -> None:
    """Against the baselines that know nothing."""
    heading("knows: observations", "Task", "Steps", "Seeds solved", "Times fewer")
    blind = summary[(summary["knows"] == "nothing") & (summary["learner"] != "qualitative")]
    best, fewer = blind.groupby("environment")["needed"].min(), []
    for ours in summary[summary["knows"] == "observations"].itertuples():
        fewer.append(best[ours.environment] / ours.needed)
        steps = f"{ours.steps_to_solve:,.0f}".replace("inf", "never")
        row(ours.environment, steps, f"{ours.solved} of {ours.seeds}", f"{fewer[-1]:.2g}")
    row("**Geometric mean**", "", "", f"**{geometric_mean(fewer)}**")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
