"""A priority queue of states for compiled loops, in which a state's priority can be raised."""

from typing import NamedTuple

import numpy as np

from qrl.agents.saving import stored
from qrl.core.arrays import Floats, Ints
from qrl.core.compiled import inline


@stored("items place priority")
class Heap(NamedTuple):
    items: Ints  # from index 1; index 0 holds their number
    place: Ints  # of each state, and 0 for one that is not queued
    priority: Floats

    @classmethod
    def empty(cls, states: int) -> "Heap":
        return cls(np.zeros(states + 1, np.int64), np.zeros(states, np.int64), np.zeros(states))


@inline
def is_empty(heap: Heap) -> bool:
    return heap.items[0] == 0


@inline
def promote(heap: Heap, state: int, priority: float) -> None:
    """Queues the state with at least this priority."""
    place = heap.place[state]
    if place == 0:
        heap.items[0] = place = heap.items[0] + 1
    elif priority <= heap.priority[state]:
        return
    heap.priority[state] = priority
    while place > 1 and heap.priority[heap.items[place // 2]] < priority:
        _put(heap, heap.items[place // 2], place)
        place //= 2
    _put(heap, state, place)


@inline
def pop(heap: Heap) -> int:
    items, priority = heap.items, heap.priority
    top, last = items[1], items[items[0]]
    items[0] -= 1
    place = 1
    while 2 * place <= items[0]:
        child = 2 * place
        child += child < items[0] and priority[items[child + 1]] > priority[items[child]]
        if priority[items[child]] <= priority[last]:
            break
        _put(heap, items[child], place)
        place = child
    _put(heap, last, place)
    heap.place[top] = 0
    return top


@inline
def _put(heap: Heap, state: int, place: int) -> None:
    heap.items[place], heap.place[state] = state, place
