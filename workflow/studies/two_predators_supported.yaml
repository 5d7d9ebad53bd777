# Two predators that must both be next to the prey, with exactly one stepping on it.
seeds: 5

environments:
  supported: {kind: pursuit, predators: 2, capture: supported, discount: 0.9, steps: 100_000}

learners:
  report: {method: independent_q, alpha: 0.9, epsilon: 0, leave_zone_update: report}
  leaving_ends: {method: independent_q, alpha: 0.9, epsilon: 0}
  exploring: {method: independent_q, alpha: 0.9, alpha_decay: 0.1, epsilon: 0.1, steps: 300_000}
  joint: {method: qualitative}
