"""Compiles the common kernels once, while the linters run. Otherwise several tests would compile each at once."""

import qrl

LEARNERS = [
    {"method": "q_learning", "shaping": "manual_reward", "merge": {"episode": 2}},
    {"method": "qualitative"},
    {"knows": "nothing"},
    {"knows": "observations"},
    {"method": "prioritized_sweeping"},
]

if __name__ == "__main__":
    task = qrl.environment(kind="rooms", room_size=3, slip=0.2)
    qrl.tree(task, depth=2, evaluations=200)
    for settings in LEARNERS:
        qrl.learn(task, steps=1000, seeds=1, progress=False, **settings)
