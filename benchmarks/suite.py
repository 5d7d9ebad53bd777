"""`qualitative` against the best baseline on equal knowledge, from the reports of workflow/studies/suite.yaml."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import heading, row
from qrl.analysis.scoring import SOLVED
from qrl.analysis.statistics import mean_interval

FIRST_CHECKPOINT = 10  # steps; a task that is solved before it counts as solved there
COMPARISONS = (  # our learner, and what the baselines knew
    ("qualitative", "nothing"),
    ("qualitative_graph", "graph"),
    ("qualitative_observations", "nothing"),
)


def geometric_mean(ratios: pd.Series) -> str:
    """With its 95% interval over the tasks."""
    mean, low, high = np.exp(mean_interval(np.log(ratios.dropna().to_numpy(float))))
    return f"**{mean:.2f}** [{low:.2f}, {high:.2f}]"


def compared(ours: pd.Series, baselines: pd.DataFrame) -> dict[str, object]:
    """Each ratio is against the baseline that does best by that measure."""
    best = baselines.sort_values(["steps_to_solve", "solved"], ascending=[True, False]).iloc[0]
    regret, dangers = baselines["regret"].min(), baselines["bad_entries"].min()
    return {
        "Task": ours.environment,
        "Steps": f"{ours.steps_to_solve:,.0f}".replace("inf", "never"),
        "Seeds solved": ours.solved,
        "Best baseline": best.learner.removesuffix("_graph"),
        "Its steps": f"{best.steps_to_solve:,.0f}".replace("inf", "never"),
        "Times fewer": np.nan if ours.began_solved or best.began_solved else best.needed / ours.needed,
        "Regret": ours.regret / regret if regret and ours.regret else np.nan,
        "Dangers": ours.bad_entries / dangers if dangers else np.nan,
    }


def main(reports: Path) -> None:
    summary, curves = (pd.read_csv(reports / f"{name}.csv") for name in ("summary", "curves"))
    if (summary.groupby("environment")["steps"].nunique() > 1).any():
        sys.exit("Error: the learners' budgets differ, and staying solved is easier on a short one")
    began = curves.query("step == 0").groupby(["environment", "learner"])["score"].median() >= SOLVED
    summary = summary.join(began.rename("began_solved"), ["environment", "learner"])
    # A learner whose median seed never solved the task needs more than the budget, and is counted at that.
    summary["needed"] = summary["steps_to_solve"].clip(FIRST_CHECKPOINT, summary["steps"])

    for learner, knows in COMPARISONS:
        baselines = summary[(summary["knows"] == knows) & ~summary["learner"].str.startswith("qualitative")]
        table = pd.DataFrame(
            compared(ours, baselines[baselines["environment"] == ours.environment])
            for _, ours in summary[summary["learner"] == learner].iterrows()
        )
        heading(f"{learner}, against the baselines with knows: {knows}", *table)
        for cells in table.itertuples(index=False):
            row(*cells[:5], *("" if np.isnan(ratio) else f"{ratio:.2g}" for ratio in cells[5:]))
        row("**Geometric mean**", *[""] * 4, *(geometric_mean(table[name]) for name in table.columns[5:]))

    heading("The winning candidates", "Task", "Baseline", "Settings")
    for tuned in summary.dropna(subset="tuned").itertuples():
        row(tuned.environment, tuned.learner, tuned.tuned)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
