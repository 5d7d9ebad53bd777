# How many steps in a live simulator does `qualitative` need, knowing only its observations?
# It runs on its defaults. Q-learning is tuned, on two sizes of bins.
seeds: 10
tuning_seeds: 2

environments:
  mountain_car: {kind: gymnasium, id: MountainCar-v0, steps: 4_000}
  cart_pole: {kind: gymnasium, id: CartPole-v1, steps: 3_000}
  acrobot: {kind: gymnasium, id: Acrobot-v1, steps: 10_000}
  puddles: &puddles
    kind: gymnasium
    id: puddles:Puddles-v0
    options: {puddles: [[0.3, 0.6, 0.2], [0.7, 0.45, 0.2]]}
    reads: []
    target: -34
    episodes: 30
    live: true
    bins: 20
    steps: 3_000
  puddles_coarse: {<<: *puddles, bins: 10}

learners:
  qualitative: {method: qualitative, only: [mountain_car, cart_pole, acrobot, puddles]}
  q_learning: {method: q_learning, alpha: [0.3, 1.0], alpha_decay: [0.003, 0.03], steps: 200_000}
