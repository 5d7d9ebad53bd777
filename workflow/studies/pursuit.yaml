# One predator: the exact optimum, and how soon learners reach it.
seeds: 30
tuning_seeds: 3

environments:
  report_rewards: {kind: pursuit, discount: 0.9, steps: 500_000}
  # Every cycle costs 1, so the value is minus the capture time.
  capture_time: {kind: pursuit, discount: 1, rewards: {step: -1, capture: -1}, steps: 500_000}

learners:
  q_learning: {method: q_learning, alpha: [0.5, 1.0], alpha_decay: [0.01, 0.1]}
  published: {method: q_learning, shaping: manual_reward, alpha: 1.0, alpha_decay: 0.1, merge: {episode: 1000, clustering: em, clusters: [8, 32]}}
  prioritized_sweeping: {method: prioritized_sweeping, initial_value: optimistic, known_after: [1, 3], epsilon: [0.1, 0.3], steps: 150_000}
  qualitative: {method: qualitative, steps: 100_000}
