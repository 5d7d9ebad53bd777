"""Compiles kernels once, while the linters run. Otherwise several tests would compile each at once."""

import sys

import qrl

LEARNERS = {
    "common": [
        {"method": "q_learning", "shaping": "manual_reward", "merge": {"episode": 2}},
        {"method": "qualitative"},
        {"knows": "nothing"},
        {"knows": "observations"},
    ],
    "other": [
        *({"method": name} for name in ("prioritized_sweeping", "psrl", "mbie_eb", "dyna_q", "options")),
        {"method": "sarsa", "merge": {"clustering": "exact"}},
    ],
}

if __name__ == "__main__":
    task = qrl.environment(kind="rooms", room_size=3, slip=0.2)
    if sys.argv[1] == "common":
        qrl.tree(task, depth=2, evaluations=200)
    for settings in LEARNERS[sys.argv[1]]:
        qrl.learn(task, steps=1000, seeds=1, progress=False, **settings)
