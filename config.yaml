# yaml-language-server: $schema=docs/config.schema.json
# The default study. Edit it and run `make run` again: only what the edit touches is redone.
# docs/config.md lists every key.

seeds: 30  # runs of each learner on each environment

environments:
  six_rooms:
    kind: rooms
    rows: 2
    columns: 3
    room_size: 10
    slip: 0.2         # the chance of going sideways
    rough: 0.3        # the share of the floor where a step costs five
    steps: 1_000_000  # one run's budget
  maze: {kind: maze, width: 15, height: 15, start: [0, 0], slip: 0.2, steps: 400_000}
  pursuit: {kind: pursuit, predators: 1, discount: 0.9, steps: 300_000}
  taxi: {kind: gymnasium, id: Taxi-v4, options: {is_rainy: true}, steps: 500_000}
  # No table: learners step the simulator itself, and those that need bins or a graph sit it out.
  mountain_car: {kind: gymnasium, id: MountainCar-v0, episodes: 20}
  # office: {kind: map, path: room-64-64-8.map, start: [57, 57], goal: [6, 29]}
  # mine: {kind: table, path: outcomes.csv}

learners:
  # The step size is alpha / (1 + alpha_decay × visits). A list gives candidates, and the best for each
  # environment is chosen on seeds that no reported run uses.
  q_learning: {method: q_learning, alpha: 1.0, alpha_decay: [0.01, 0.05]}

  # `only` keeps a learner to some of the environments, and `steps` gives it a budget of its own.
  sarsa: {method: sarsa, alpha: 1.0, alpha_decay: 0.01, only: &grids [six_rooms, maze]}

  # The thesis's two kinds of shaping, and shaping by the distance to the goal.
  td_bonus: {method: q_learning, alpha: 0.5, alpha_decay: 0.01, shaping: td_bonus, only: *grids}
  manual_reward: {method: q_learning, alpha: 1.0, alpha_decay: 0.01, shaping: manual_reward, only: *grids}
  potential: {method: q_learning, alpha: 1.0, alpha_decay: 0.01, shaping: potential, only: *grids}

  # Merging alone, and the whole published method, as workflow/studies/published_settings.yaml tuned it.
  merging:
    method: q_learning
    alpha: 1.0
    alpha_decay: 0.01
    merge: {episode: 300, clustering: kmeans, clusters: 32}
    only: *grids
  published:
    method: q_learning
    alpha: 1.0
    alpha_decay: 0.01
    shaping: manual_reward
    merge: {episode: 300, clustering: em, clusters: 32}

  # A strong baseline and our learner on equal knowledge, and ours when it is told what can lead where.
  prioritized_sweeping: {method: prioritized_sweeping, initial_value: optimistic, known_after: [3, 10], steps: 50_000}
  knows_nothing: {method: qualitative, knows: nothing, steps: 50_000}
  # On the live task it knows its observations instead.
  qualitative:
    method: qualitative
    steps: {six_rooms: 50_000, maze: 50_000, pursuit: 50_000, taxi: 50_000, mountain_car: 2_500}
