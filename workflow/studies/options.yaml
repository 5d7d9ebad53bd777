# Do Modify's subgoals pay as options? Each learner has four candidates, but the one on its defaults.
seeds: 30
tuning_seeds: 3

environments:
  smooth: &rooms {kind: rooms, rows: 5, columns: 5, slip: 0.2, layout_seed: 7, steps: 10_000_000}
  rough: {<<: *rooms, rough: 0.3}
  smooth_far: {<<: *rooms, start: [0, 0]}
  rough_far: {<<: *rooms, rough: 0.3, start: [0, 0]}

learners:
  q_learning: &flat {method: q_learning, alpha: 1.0, alpha_decay: [0.005, 0.01], epsilon: [0.1, 0.6], steps: 20_000_000}
  potential: {<<: *flat, shaping: potential}
  defaults: {method: options, steps: 5_000_000}
  modify: &options
    {method: options, alpha: [0.4, 0.7], alpha_decay: [0.015, 0.03], steps: 4_000_000, only: [smooth, rough]}
  louvain: {<<: *options, skills: louvain}
  random: {<<: *options, subgoals: random}
  eigenoptions: {<<: *options, skills: eigenoptions}
