# Which learner is best on equal knowledge, over many kinds of task?
# `qualitative` runs on its defaults, and the baselines are tuned for each task. All get the same budget.
# It was developed on other sizes and layout seeds, except for Taxi and CliffWalking, which have one size.
seeds: 30
tuning_seeds: 9

environments:
  river_swim: {kind: classic, name: river_swim, size: 12, discount: 0.98, steps: 10_000}
  deep_sea: {kind: classic, name: deep_sea, size: 16, layout_seed: 101, steps: 5_000}
  garnet: {kind: classic, name: garnet, size: 100, layout_seed: 101, discount: 0.95, steps: 10_000}
  inventory: {kind: classic, name: inventory, size: 14, discount: 0.95, steps: 30_000}
  queues: {kind: classic, name: queues, size: 6, discount: 0.95, steps: 60_000}
  racetrack: {kind: classic, name: racetrack, size: 10, steps: 30_000}
  windy: {kind: classic, name: windy, size: 14, steps: 8_000}
  taxi: {kind: gymnasium, id: Taxi-v4, options: {is_rainy: true}, steps: 60_000}
  frozen_lake: {kind: gymnasium, id: FrozenLake8x8-v1, steps: 100_000}
  cliff: {kind: gymnasium, id: CliffWalkingSlippery-v1, steps: 80_000}
  pursuit: {kind: pursuit, size: 11, discount: 0.9, steps: 40_000}
  rooms: {kind: rooms, room_size: 7, slip: 0.2, rough: 0.3, layout_seed: 101, steps: 50_000}
  corridor: {kind: python, path: suite_tasks.py, reads: [], function: corridor, discount: 0.95, steps: 2_000}
  noisy_chain: {kind: python, path: suite_tasks.py, reads: [], function: noisy_chain, discount: 1, steps: 25_000}

# Each list runs from the least value that its key allows to the greatest, or to beyond the task's winner.
# At a beta of a million only the bonus counts, so a larger one would change nothing.
learners:
  sweeping: {method: prioritized_sweeping, initial_value: optimistic, known_after: [1, 2, 3, 5, 10, 20, 50, 100], epsilon: [0, 0.03, 0.1, 0.3, 1]}
  psrl: &psrl {method: psrl, interval: 0, prior_count: [0.001, 0.01, 0.1, 0.5, 2, 10]}
  mbie_eb: &mbie {method: mbie_eb, beta: [0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 300, 1000, 1_000_000]}
  qualitative: {method: qualitative, knows: nothing}
  qualitative_observations: {method: qualitative, knows: observations}
  psrl_graph: {<<: *psrl, knows: graph, prior_count: [0.001, 0.01, 0.1, 0.5, 2, 10, 50, 500]}
  mbie_eb_graph: {<<: *mbie, knows: graph, optimistic: [true, false]}
  qualitative_graph: {method: qualitative}
  # The lists above go on, for the two tasks whose winners lay at their ends.
  sweeping_wider: {method: prioritized_sweeping, initial_value: optimistic, known_after: [100, 200, 500, 2000], epsilon: [0, 0.03, 0.1, 0.3, 1], only: [queues]}
  psrl_wider_graph: {<<: *psrl, knows: graph, prior_count: [500, 2000, 10_000, 100_000, 1_000_000], only: [cliff]}
