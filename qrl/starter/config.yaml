# yaml-language-server: $schema=config.schema.json
# Run this with `snakemake --cores N` or `qrl run`, then open reports/index.html.
# After an edit, only what it touches runs again.

seeds: 10  # runs of each learner on each environment

environments:
  four_rooms:
    kind: rooms
    rows: 2
    columns: 2
    room_size: 6
    slip: 0.2       # the chance of going sideways
    rough: 0.3      # the share of the floor where a step costs five
    discount: 0.99
    steps: 500_000  # one run's budget

  # Your own task. Paths start from this file's folder.
  # my_table: {kind: table, path: outcomes.csv, start: home, goal: work}
  # my_map:   {kind: map, path: floor.txt}
  # my_rules: {kind: python, path: rules.py, function: outcomes, reads: []}  # list any data files that it opens
  # taxi:     {kind: gymnasium, id: Taxi-v4}

learners:
  # A list gives candidates. The best is chosen on seeds that no reported run uses.
  q_learning: {method: q_learning, alpha: [0.2, 0.5]}

  # qrl's own learner, first on the same knowledge as q_learning.
  qualitative_nothing: {method: qualitative, knows: nothing, steps: 20_000}

  # Here it knows what can lead where, and learns the probabilities and rewards.
  qualitative: {method: qualitative, steps: 20_000}

  # The thesis's method, and a learner of your own.
  # published: {method: q_learning, shaping: manual_reward, merge: {episode: 300, clustering: em}}
  # mine:      {method: python, path: learner.py, class: MyLearner, reads: []}
