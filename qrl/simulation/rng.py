"""Random numbers for compiled loops: SplitMix64 (Steele, Lea and Flood, 2014), whose whole state is one word."""

from enum import IntEnum

import numpy as np

from qrl.core.arrays import Ints
from qrl.core.compiled import inline, unsigned


class Stream(IntEnum):
    """What a seed's numbers are for. With a stream each, all learners meet the same starts."""

    SIMULATOR = 0
    AGENT = 1
    LATER_SIMULATOR = 2
    LATER_AGENT = 3
    SUBGOALS = 4
    SCORING = 5
    RETURNS = 6
    TREE = 7


def generator(seed: int, stream: Stream) -> np.random.Generator:
    return np.random.default_rng([seed, stream])


def new_rng_state(rng: np.random.Generator) -> Ints:
    return rng.integers(2**64, size=1, dtype=np.uint64)


@inline
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def bits(rng_state: Ints) -> int:
    rng_state[0] += np.uint64(0x9E3779B97F4A7C15)
    return unsigned(scramble(rng_state[0]) >> np.uint64(32))


@inline
def uniform(rng_state: Ints) -> float:
    return float(bits(rng_state)) * 2.0**-32


@inline
def below(rng_state: Ints, count: int) -> int:
    return unsigned((np.uint64(bits(rng_state)) * np.uint64(count)) >> np.uint64(32))
