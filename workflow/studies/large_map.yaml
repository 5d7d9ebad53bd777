# 231,854 states through every stage. Put 16room_000.map, from the MovingAI benchmarks, in this folder.
seeds: 2

environments:
  large_map: {kind: map, path: 16room_000.map, goal: [469, 484], slip: 0.2, rough: 0.3, discount: 0.9995, steps: 200_000_000}

learners:
  published: {method: q_learning, shaping: manual_reward, alpha: 1.0, merge: {episode: 50, clustering: em, clusters: 4}}
  qualitative: {method: qualitative, steps: 1_500_000}
