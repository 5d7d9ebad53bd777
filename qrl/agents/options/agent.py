"""SMDP and intra-option Q-learning (Sutton, Precup and Singh, 1999), over primitive actions and the options of `table`.

    V(s) = the greatest of Q(s, a), and of Q_o(s, a) for the options that s offers

Each step (s, a, r, s') teaches the primitive action, and every option that s offers, whichever was running:

    Q(s, a)   moves toward r + discount × V(s')
    Q_o(s, a) moves toward r + discount × [Q_o(s', a') if o goes on in s', else V(s')]

a' is the option's own best way to its target, so its policy improves. An option that runs to its end in k steps also
teaches its first one, which is the SMDP update:

    Q_o(s, a) moves toward r_1 + ... + discount^(k - 1) × r_k + discount^k × V(s')

An option is interrupted as soon as another choice is worth more. So the policy depends on the state alone, and can be
scored exactly.

All values begin low and rise, since a value that is too high leads the policy in circles. Exploration therefore
cannot rest on optimism. A random action has the chance max(epsilon, c / (c + n)), where n counts the tries of the
state's least tried action (Singh et al., 2000). Now and then a random option is followed to its end.
"""

from typing import NamedTuple, Self

import numpy as np

from qrl.agents.common.counts import NONE
from qrl.agents.common.matching import MOST_CARRIED, Matching
from qrl.agents.common.q_table import QTable, StepSizes, add, count_episode, max_value, step_size
from qrl.agents.options.table import OptionTable, best_entry, slot_of
from qrl.agents.prior import GraphKnowledge
from qrl.agents.tabular import CompiledAgent
from qrl.core.arrays import Floats
from qrl.core.compiled import inline, kernel, unsigned
from qrl.simulation.rng import below, uniform

_TRIES = 100.0  # c
_RANDOM_OPTIONS = 0.2  # of epsilon: fewer than random actions, as each lasts many steps
_PRIMITIVE_STEP = 0.15  # of the step size, beside an option: a primitive should outbid it by merit and not by noise

# The option that was drawn to explore; and the one being followed, its first entry, and what it has earned since.
RUNNING = np.dtype(
    [*((name, int) for name in ("drawn", "option", "entry")), *((name, float) for name in ("size", "earned", "fade"))]
)


class OptionsCore(NamedTuple):
    primitives: QTable
    options: OptionTable
    sizes: StepSizes
    values: Floats  # V, as last worked out
    running: np.ndarray  # one record
    discount: float
    best_reward: float

    def act(self, state: int) -> int:
        table, options, running = self.primitives, self.options, self.running[0]
        first, actions = table.first_pair[state], table.first_pair[state + 1] - table.first_pair[state]
        exploring, slot = table.exploring_episodes[0] > 0, slot_of(options, state, running.drawn)
        offered = options.first_slot[state + 1] - options.first_slot[state]
        if slot == NONE and offered and exploring and uniform(table.rng_state) < _RANDOM_OPTIONS * table.epsilon:
            slot = options.first_slot[state] + below(table.rng_state, offered)
        running.drawn = option = NONE if slot == NONE else options.option[slot]

        unfamiliar = _TRIES / (_TRIES + _fewest_tries(self, state))
        if exploring and uniform(table.rng_state) < max(table.epsilon, unfamiliar):
            pair, option = first + below(table.rng_state, actions), NONE
        elif slot != NONE:
            pair = first + _own_choice(self, slot) - options.first_entry[slot]
        else:
            pair, option, _ = _best_choice(self, state)
        if option != running.option:
            running.option, running.entry, running.earned, running.fade = option, NONE, 0.0, 1.0
        return unsigned(pair)

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        table, options, running = self.primitives, self.options, self.running[0]
        size, fade = step_size(self.sizes, pair), 0.0 if terminated else self.discount
        # A subgoal that seems poor gets no visits, and would never hear that what lies beyond it has improved.
        _refresh(self, options.target[below(table.rng_state, len(options.target))])
        _refresh(self, next_state)
        slots = range(options.first_slot[state], options.first_slot[state + 1])
        error = reward + fade * self.values[next_state] - table.q[pair]
        add(table, state, pair, (_PRIMITIVE_STEP if len(slots) else 1.0) * size * error)

        for slot in slots:
            option, entry = options.option[slot], options.first_entry[slot] + pair - table.first_pair[state]
            next_slot = NONE if terminated else slot_of(options, next_state, option)
            arrived = next_state == options.target[option]
            on_the_way, arriving = (0.0, 1.0) if arrived else (self.values[next_state], 0.0)
            if next_slot != NONE:
                chosen = _own_choice(self, next_slot)
                on_the_way, arriving = options.on_the_way[chosen], options.arriving[chosen]
            _learn(options, entry, size, reward + fade * on_the_way, fade * arriving)

            if option == running.option:
                running.earned, running.fade = running.earned + running.fade * reward, running.fade * fade
                if running.entry == NONE:
                    running.entry, running.size = entry, size
                elif next_slot == NONE:
                    earned = running.earned + running.fade * on_the_way
                    _learn(options, running.entry, running.size, earned, running.fade * arriving)
        if terminated or truncated:
            running.drawn = running.option = NONE
        count_episode(table, terminated or truncated)


class OptionsAgent(CompiledAgent):
    prior: GraphKnowledge

    def pair_values(self) -> Floats:
        """An action is worth the most that it earns by itself, or as the first step of an option."""
        return _action_values(self.core.primitives, self.core.options, self.core.values)

    def warm_start(self, earlier: Self, matching: Matching) -> None:
        """It keeps the options that cannot meet a changed state. What their targets are worth, it learns anew."""
        old, new, pairs = earlier.core.options, self.core.options, np.int64(len(self.core.primitives.q))
        old_pair, old_target = old.entries(earlier.core.primitives.first_pair)
        pair, target = new.entries(self.core.primitives.first_pair)
        meets_change = earlier.prior.graph.any_outcome(matching.changed[earlier.prior.graph.successor])
        gone = (matching.pair[old_pair] == NONE) | np.isin(old_target, old_target[meets_change[old_pair]])
        gone |= np.isinf(old.on_the_way)
        old_key = np.where(gone, NONE, matching.state[old_target] * pairs + matching.pair[old_pair])
        key = np.where(np.isinf(new.on_the_way), NONE - 1, target * pairs + pair)
        _, source, entry = np.intersect1d(old_key, key, return_indices=True)
        new.on_the_way[entry], new.arriving[entry] = old.on_the_way[source], old.arriving[source]
        visits = self.core.sizes.visits
        visits[:] = np.minimum(matching.by_pair(earlier.core.sizes.visits, visits), MOST_CARRIED)


@inline
def _best_choice(core: OptionsCore, state: int) -> tuple[int, int, float]:
    """Returns the best choice's pair, its option or `NONE`, and its value."""
    table, options = core.primitives, core.options
    pair, option, top = table.best[state] + 0, NONE, max_value(table, state)
    for slot in range(options.first_slot[state], options.first_slot[state + 1]):
        entry, q = best_entry(options, slot, core.values[options.target[options.option[slot]]])
        if q > top:
            pair, option, top = table.first_pair[state] + entry - options.first_entry[slot], options.option[slot], q
    return pair, option, top


@inline
def _own_choice(core: OptionsCore, slot: int) -> int:
    """An option wants to arrive, however poor its target, or it would learn to dawdle."""
    at_target = core.values[core.options.target[core.options.option[slot]]]
    return best_entry(core.options, slot, max(at_target, core.best_reward, 0.0))[0]


@inline
def _refresh(core: OptionsCore, state: int) -> None:
    if core.primitives.first_pair[state] < core.primitives.first_pair[state + 1]:
        core.values[state] = _best_choice(core, state)[2]


@inline
def _fewest_tries(core: OptionsCore, state: int) -> float:
    fewest = np.inf
    for pair in range(core.primitives.first_pair[state], core.primitives.first_pair[state + 1]):
        fewest = min(fewest, core.sizes.visits[pair])
    return fewest


@inline
def _learn(options: OptionTable, entry: int, size: float, on_the_way: float, arriving: float) -> None:
    if options.on_the_way[entry] != -np.inf:
        options.on_the_way[entry] += size * (on_the_way - options.on_the_way[entry])
        options.arriving[entry] += size * (arriving - options.arriving[entry])


@kernel
def _action_values(primitives: QTable, options: OptionTable, values: Floats) -> Floats:
    q, first_pair = primitives.q.copy(), primitives.first_pair
    for state in range(len(values)):
        for slot in range(options.first_slot[state], options.first_slot[state + 1]):
            at_target = values[options.target[options.option[slot]]]
            for entry in range(options.first_entry[slot], options.first_entry[slot + 1]):
                pair = first_pair[state] + entry - options.first_entry[slot]
                q[pair] = max(q[pair], options.on_the_way[entry] + options.arriving[entry] * at_target)
    return q
