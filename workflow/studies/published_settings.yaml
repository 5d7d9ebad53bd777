# Which settings suit the thesis's method best, on the default study's six rooms?
seeds: 30
tuning_seeds: 3

environments:
  six_rooms: {kind: rooms, slip: 0.2, rough: 0.3, steps: 1_000_000}

learners:
  q_learning: {method: q_learning, alpha: [0.5, 1.0], alpha_decay: [0.003, 0.01]}
  sarsa: {method: sarsa, alpha: [0.5, 1.0], alpha_decay: [0.003, 0.01]}
  td_bonus: {method: q_learning, shaping: td_bonus, alpha: [0.25, 0.5], alpha_decay: [0.003, 0.01]}
  manual_reward: &manual {method: q_learning, shaping: manual_reward, alpha: 1.0, alpha_decay: 0.01, beta: [0.1, 0.3], subgoal_bonus: [1, 3]}
  random_subgoals: {<<: *manual, subgoals: random}
  large_bonus: {<<: *manual, beta: 1.0, subgoal_bonus: 10}
  published:
    <<: *manual
    beta: 0.1
    subgoal_bonus: 1
    merge: {episode: [300, 1000], clustering: [kmeans, em], clusters: [4, 16, 32]}
