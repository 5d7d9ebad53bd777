# yaml-language-server: $schema=docs/config.schema.json
# The default study. Edit it and run `make run` again: only what the edit touches is redone.
# docs/config.md lists every key.

seeds: 10  # runs of each learner on each environment. Use 30 for a result that you publish.
tuning_seeds: 3

environments:
  # A decision: which of two queues to serve. No learner runs on it.
  queues: {kind: classic, name: queues, criterion: average}
  # No table: learners step the simulator itself, and those that need bins or a graph sit it out.
  mountain_car: {kind: gymnasium, id: MountainCar-v0, episodes: 20, seeds: 2}
  # The thesis's kind of task: rooms with doors.
  six_rooms:
    kind: rooms
    rows: 2
    columns: 3
    room_size: 10
    slip: 0.2         # the chance of going sideways
    rough: 0.3        # the share of the floor where a step costs five
    steps: 1_000_000  # one run's budget
    tree: false
  # A task with danger in it.
  cliff: {kind: gymnasium, id: CliffWalkingSlippery-v1, steps: 500_000}
  # Valenti and Hageloh's task.
  pursuit: {kind: pursuit, predators: 1, discount: 0.9, steps: 300_000, tree: false}
  # taxi: {kind: gymnasium, id: Taxi-v4, options: {is_rainy: true}, steps: 500_000}
  # office: {kind: map, path: room-64-64-8.map, start: [57, 57], goal: [6, 29]}
  # mine: {kind: table, path: outcomes.csv}

learners:
  # The control. Its step size is alpha / (1 + alpha_decay × visits). A list gives candidates, and the best for
  # each environment is chosen on seeds that no reported run uses. `only` keeps a learner to some environments.
  q_learning: &control {method: q_learning, alpha: 1.0, alpha_decay: [0.01, 0.05], only: &grids [six_rooms, cliff, pursuit]}

  # The thesis: its shaping, its whole method, our exact merge, and two other uses of what it finds in the graph.
  # workflow/studies/published_settings.yaml tuned the merge.
  manual_reward: {<<: *control, shaping: manual_reward, only: [six_rooms]}
  published: {<<: *control, shaping: manual_reward, merge: {episode: 300, clustering: em, clusters: 32}, only: [six_rooms]}
  exact_merge: {<<: *control, merge: {clustering: exact}, only: [pursuit]}
  options: {method: options, alpha: 1.0, alpha_decay: [0.01, 0.05], only: [six_rooms]}
  shielded: {<<: *control, shield: true, only: [cliff]}

  # Our learner and a strong baseline, first knowing nothing. `steps` gives a learner a budget of its own.
  # The baselines have only a few candidates here. workflow/studies/suite.yaml tunes them fully.
  sweeping: {method: prioritized_sweeping, initial_value: optimistic, known_after: [1, 3], epsilon: [0.03, 0.3], steps: 40_000, only: *grids}
  qualitative_nothing: {method: qualitative, knows: nothing, steps: 40_000, only: *grids}

  # And knowing what can lead where. On the live task, qualitative knows its observations instead.
  mbie_eb: {method: mbie_eb, knows: graph, optimistic: false, beta: [0.05, 0.2, 50], steps: 40_000, only: *grids}
  qualitative:
    method: qualitative
    only: [mountain_car, six_rooms, cliff, pursuit]
    steps: {mountain_car: 2_000, six_rooms: 40_000, cliff: 40_000, pursuit: 40_000}
