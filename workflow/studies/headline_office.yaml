# Adds room-64-64-8.map, from Nathan Sturtevant's MovingAI benchmarks, to the headline study.
# Put the map in this folder, and name both files: --configfile headline.yaml headline_office.yaml
environments:
  office: {kind: map, path: room-64-64-8.map, goal: [6, 29], slip: 0.2, rough: 0.3, layout_seed: 104, discount: 0.995, steps: 170_000_000}

learners:
  prioritized_sweeping: {steps: {office: 1_900_000}}
  knows_nothing: {steps: {office: 300_000}}
  qualitative: {steps: {office: 60_000}}
