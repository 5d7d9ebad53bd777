# The thesis on its own ground: no slip, a reward only at the goal, and starts anywhere. Each learner has six candidates.
seeds: 30

environments:
  six_rooms: {kind: rooms, step_reward: 0, goal_reward: 1, discount: 0.95, layout_seed: 7, steps: 3_000_000}
  maze: {kind: maze, width: 15, height: 15, step_reward: 0, goal_reward: 1, discount: 0.95, layout_seed: 7, steps: 3_000_000}

learners:
  q_learning: &plain {method: q_learning, alpha: [0.5, 1.0], alpha_decay: 0, epsilon: [0.1, 0.3, 0.6]}
  td_bonus: {<<: *plain, shaping: td_bonus, alpha: [0.25, 0.5]}
  manual_reward: &manual
    {<<: *plain, shaping: manual_reward, alpha: 1.0, epsilon: [0.3, 0.6], subgoal_bonus: [0.001, 0.01, 0.1]}
  random_subgoals: {<<: *manual, subgoals: random}
  no_subgoals: {<<: *plain, shaping: manual_reward, subgoal_bonus: 0}
  merging: {<<: *plain, alpha: 1.0, epsilon: 0.3, merge: &merge {episode: [30, 100, 300], clusters: [4, 32]}}
  published: {<<: *manual, epsilon: 0.3, subgoal_bonus: 0.01, merge: *merge}
  # Controls from outside the thesis: optimism, and the distance to the goal.
  optimistic: {<<: *plain, initial_value: 1, epsilon: [0, 0.1, 0.3]}
  potential: {<<: *plain, shaping: potential}
