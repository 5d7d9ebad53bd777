# How many steps does each learner need, and which part of `qualitative` saves them?
# `qualitative` runs on its defaults; the baselines are tuned. It was developed on layout seeds 0 and 1.
# headline_office.yaml adds a public map.
seeds: 30
tuning_seeds: 3

environments:
  rooms_2x3: {kind: rooms, rows: 2, columns: 3, slip: 0.2, rough: 0.3, layout_seed: 101, discount: 0.99, steps: 3_000_000}
  rooms_5x5: {kind: rooms, rows: 5, columns: 5, slip: 0.2, rough: 0.3, layout_seed: 102, discount: 0.995, steps: 26_000_000}
  rooms_10x10: {kind: rooms, rows: 10, columns: 10, slip: 0.2, rough: 0.3, layout_seed: 103, discount: 0.998, steps: 170_000_000}

learners:
  q_learning: {method: q_learning, alpha: [0.5, 1.0], alpha_decay: [0.001, 0.003, 0.01]}
  prioritized_sweeping:
    method: prioritized_sweeping
    initial_value: optimistic
    epsilon: 0.05
    known_after: [2, 3, 4]
    planning_steps: [10, 40]
    steps: {rooms_2x3: 70_000, rooms_5x5: 310_000, rooms_10x10: 1_120_000}
  qualitative:
    method: qualitative
    steps: {rooms_2x3: 10_000, rooms_5x5: 40_000, rooms_10x10: 100_000}
  knows_nothing:
    method: qualitative
    knows: nothing
    steps: {rooms_2x3: 40_000, rooms_5x5: 180_000, rooms_10x10: 400_000}

  # The ablation: one part taken away at a time.
  no_pooling: {method: qualitative, pooling: false, steps: &ablation {rooms_2x3: 30_000, rooms_5x5: 110_000}, only: &smaller [rooms_2x3, rooms_5x5]}
  pooled_probabilities: {method: qualitative, pooling: probabilities, steps: *ablation, only: *smaller}
  pooled_rewards: {method: qualitative, pooling: rewards, steps: *ablation, only: *smaller}
  no_modify: {method: qualitative, modify: false, steps: *ablation, only: *smaller}
  planning_alone:
    method: qualitative
    knows: nothing
    pooling: false
    only: *smaller
    steps: {rooms_2x3: 110_000, rooms_5x5: 220_000}
  graph_alone: {method: q_learning, shaping: potential, alpha: [0.5, 1.0], alpha_decay: [0.001, 0.003, 0.01], only: *smaller}

  q_lambda: {method: q_lambda, alpha: [0.5, 1.0], lambda: [0.4, 0.7, 0.9], alpha_decay: 0.01, only: [rooms_2x3]}
  dyna_q: {method: dyna_q, alpha: [0.2, 0.5], alpha_decay: [0.01, 0.1, 1.0], only: [rooms_2x3], steps: 600_000}
