"""qrl beside its peers, on the same work and one core. Stops if the answers differ."""

import os

if hasattr(os, "sched_setaffinity"):  # before any library starts its threads
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

from benchmarks import average_reward, betweenness, jax_q_learning, planning, q_learning

if __name__ == "__main__":
    q_learning.main({"JAX, 32 seeds": jax_q_learning.learn})
    planning.main()
    average_reward.main()
    betweenness.main()
