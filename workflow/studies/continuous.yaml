# Continuous states, cut into bins. Every final policy also runs in the real simulator.
seeds: 10
tuning_seeds: 3

environments:
  mountain_car: {kind: gymnasium, id: MountainCar-v0, bins: [60, 60], steps: 20_000_000}
  cart_pole:
    kind: gymnasium
    id: CartPole-v1
    bins: [6, 6, 10, 14]
    bounds: [[-2.4, 2.4], [-1.4, 1.4], [-0.21, 0.21], [-1.4, 1.4]]
    episode_limit: 500
    steps: 20_000_000

learners:
  q_learning: {method: q_learning, alpha: [0.3, 1.0], alpha_decay: 0.003}
  published: {method: q_learning, shaping: manual_reward, merge: {episode: 5000, clustering: kmeans, clusters: 200}}
  prioritized_sweeping: {method: prioritized_sweeping, initial_value: optimistic, known_after: [1, 5], planning_steps: 5, steps: 1_000_000}
  qualitative: {method: qualitative, steps: 1_000_000}
