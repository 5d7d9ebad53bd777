# Which learner is best on equal knowledge, over many kinds of task?
# `qualitative` runs on its defaults, and the baselines are tuned for each task. All get the same budget.
# It was developed on other sizes and layout seeds, except for Taxi and CliffWalking, which have one size.
seeds: 30
tuning_seeds: 3

environments:
  river_swim: {kind: classic, name: river_swim, size: 12, discount: 0.98, steps: 20_000}
  deep_sea: {kind: classic, name: deep_sea, size: 16, layout_seed: 101, steps: 10_000}
  garnet: {kind: classic, name: garnet, size: 100, layout_seed: 101, discount: 0.95, steps: 20_000}
  inventory: {kind: classic, name: inventory, size: 14, discount: 0.95, steps: 50_000}
  queues: {kind: classic, name: queues, size: 6, discount: 0.95, steps: 100_000}
  racetrack: {kind: classic, name: racetrack, size: 10, steps: 60_000}
  windy: {kind: classic, name: windy, size: 14, steps: 10_000}
  taxi: {kind: gymnasium, id: Taxi-v4, options: {is_rainy: true}, steps: 60_000}
  frozen_lake: {kind: gymnasium, id: FrozenLake8x8-v1, steps: 100_000}
  cliff: {kind: gymnasium, id: CliffWalkingSlippery-v1, steps: 100_000}
  pursuit: {kind: pursuit, size: 11, discount: 0.9, steps: 60_000}
  rooms: {kind: rooms, room_size: 7, slip: 0.2, rough: 0.3, layout_seed: 101, steps: 50_000}
  corridor: {kind: python, path: suite_tasks.py, function: corridor, discount: 0.95, steps: 5_000}
  noisy_chain: {kind: python, path: suite_tasks.py, function: noisy_chain, discount: 1, steps: 40_000}

learners:
  sweeping: {method: prioritized_sweeping, initial_value: optimistic, known_after: [1, 3, 10, 30], epsilon: [0.01, 0.1]}
  psrl: &psrl {method: psrl, prior_count: [0.003, 0.03, 0.3, 1.5]}
  mbie_eb: &mbie {method: mbie_eb, beta: [0.003, 0.03, 0.1, 0.3, 1, 3]}
  qualitative: {method: qualitative, knows: nothing}
  qualitative_observations:  # on a smaller budget, as Python takes each of its steps
    method: qualitative
    knows: observations
    steps: {river_swim: 2_500, deep_sea: 2_000, garnet: 6_000, inventory: 15_000, queues: 15_000, racetrack: 15_000, windy: 3_000,
            taxi: 15_000, frozen_lake: 30_000, cliff: 30_000, pursuit: 10_000, rooms: 8_000, corridor: 1_000, noisy_chain: 15_000}
  psrl_graph: {<<: *psrl, knows: graph}
  mbie_eb_graph: {<<: *mbie, knows: graph}
  qualitative_graph: {method: qualitative}
