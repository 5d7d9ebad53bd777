# Is it better to warm start after a change, or to start from scratch?
seeds: 30
tuning_seeds: 3

environments:
  rooms: &rooms {kind: rooms, slip: 0.2, rough: 0.3, layout_seed: 7, steps: 30_000}
  moved_goal: {<<: *rooms, goal: [2, 17], after: rooms}
  changed_rewards: {<<: *rooms, rough: 0.6, after: rooms}
  open_door: &doors {kind: map, path: two_doors.txt, legend: {D: floor}, slip: 0.2, steps: 30_000}
  closed_door: {<<: *doors, legend: {D: wall}, after: open_door}

learners:
  q_learning: {method: q_learning, alpha: 1.0, alpha_decay: [0.005, 0.01], steps: 2_000_000}
  options: {method: options, steps: 1_000_000}
  sweeping: {method: prioritized_sweeping, initial_value: optimistic, known_after: [3, 10]}
  knows_nothing: {method: qualitative, knows: nothing}
