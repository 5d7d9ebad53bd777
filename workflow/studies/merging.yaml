# Do the repairs of merging pay? Every learner has six candidates. The tasks under "others" were not used in their design.
seeds: 30

environments:
  one_predator: {kind: pursuit, discount: 0.9, steps: 500_000, tree: false}
  two_predators: {kind: pursuit, predators: 2, size: 7, discount: 0.9, steps: 30_000_000, tree: false}
  smooth: &rooms {kind: rooms, slip: 0.2, steps: 3_000_000, tree: false}
  rough: {<<: *rooms, rough: 0.3}
  own_ground: &own {kind: rooms, step_reward: 0, goal_reward: 1, discount: 0.95, layout_seed: 7, steps: 3_000_000, tree: false}
  # Others
  other_one_predator: {kind: pursuit, size: 21, discount: 0.9, steps: 3_000_000, tree: false}
  other_two_predators: {kind: pursuit, predators: 2, size: 6, capture: supported, discount: 0.9, steps: 30_000_000, tree: false}
  other_smooth: &other {<<: *rooms, rows: 3, columns: 3, room_size: 7, layout_seed: 3}
  other_rough: {<<: *other, rough: 0.3}
  other_own_ground: {<<: *own, rows: 2, columns: 2, room_size: 13, layout_seed: 3}

learners:
  q_learning: &noisy
    method: q_learning
    alpha: 1.0
    alpha_decay: [0.003, 0.01, 0.05]
    epsilon: [0.1, 0.3]
    only: [one_predator, two_predators, other_one_predator, other_two_predators, smooth, rough, other_smooth, other_rough]
  exact: {<<: *noisy, merge: {clustering: exact}, only: [one_predator, two_predators, other_one_predator, other_two_predators]}
  refined: {<<: *noisy, epsilon: 0.1, merge: {refine: true, episode: [1, 100]}, only: [smooth, rough, other_smooth, other_rough]}
  q_learning_without_noise: &sure
    {method: q_learning, alpha: [0.5, 1.0], alpha_decay: 0, epsilon: [0.1, 0.3, 0.6], only: [own_ground, other_own_ground]}
  refined_without_noise: {<<: *sure, alpha: 1.0, merge: {refine: true, episode: [1, 100]}}
