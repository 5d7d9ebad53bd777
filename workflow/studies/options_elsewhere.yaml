# Options away from rooms, and the shield where there is danger.
seeds: 30
tuning_seeds: 3

environments:
  maze: {kind: maze, slip: 0.2, layout_seed: 7, steps: 1_000_000}
  taxi: {kind: gymnasium, id: Taxi-v4, options: {is_rainy: true}, steps: 1_000_000}
  frozen_lake: {kind: gymnasium, id: FrozenLake8x8-v1, steps: 1_000_000}
  cliff: {kind: gymnasium, id: CliffWalkingSlippery-v1, steps: 1_000_000}
  river_swim: {kind: classic, name: river_swim, steps: 1_000_000}
  door_key: {kind: minigrid, id: MiniGrid-DoorKey-6x6-v0, steps: 1_000_000}

learners:
  q_learning: &flat {method: q_learning, alpha: 1.0, alpha_decay: [0.01, 0.05], epsilon: [0.1, 0.3]}
  potential: {<<: *flat, shaping: potential}
  options: {method: options, alpha: [0.4, 0.7], alpha_decay: [0.015, 0.03]}
  shielded_q_learning: {<<: *flat, shield: true, only: &dangerous [frozen_lake, cliff]}
  qualitative: {method: qualitative, steps: 50_000, only: *dangerous}
  shielded_qualitative: {method: qualitative, shield: true, steps: 50_000, only: *dangerous}
