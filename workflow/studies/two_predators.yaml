# Two predators that capture by stepping on the prey: Valenti and Hageloh's learner against the joint optimum.
seeds: 5

environments:
  same_cell: {kind: pursuit, predators: 2, capture: same_cell, discount: 0.9, steps: 100_000}

learners:
  report: {method: independent_q, alpha: 0.9, epsilon: 0, leave_zone_update: report}
  leaving_ends: {method: independent_q, alpha: 0.9, epsilon: 0}
  exploring: {method: independent_q, alpha: 0.9, alpha_decay: 0.1, epsilon: 0.1, steps: 300_000}
  joint: {method: qualitative}
