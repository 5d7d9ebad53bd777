# Tasks that are not mazes, or where the danger matters.
seeds: 30
tuning_seeds: 3

environments:
  hanoi: {kind: hanoi, disks: 5, steps: 300_000}
  taxi: {kind: gymnasium, id: Taxi-v4, options: {is_rainy: true}, steps: 500_000}
  frozen_lake: {kind: gymnasium, id: FrozenLake8x8-v1, steps: 2_000_000}
  cliff: {kind: gymnasium, id: CliffWalkingSlippery-v1, steps: 500_000}

learners:
  q_learning: {method: q_learning, alpha: [0.3, 1.0], alpha_decay: [0.003, 0.03]}
  published: {method: q_learning, shaping: manual_reward, beta: [0.001, 0.1], merge: {episode: 500, clustering: em, clusters: 32}}
  prioritized_sweeping: {method: prioritized_sweeping, initial_value: optimistic, known_after: [1, 3, 10, 30], steps: 200_000}
  qualitative: {method: qualitative, steps: 200_000}
