"""Acting between two rounds: greedily on the posterior mean, plus a bonus for what is still uncertain.

A step is worth y = r + discount × V(s'). For a pair that was tried n times, and whose probabilities are worth
N steps with what was pooled, the posterior variance of the mean of y is

    σ² = Var_p[y] / (N + 1) + E[Σ p² of unseen outcomes] × D² + Σ p² × Var[mean reward]

The second term is for outcomes that a guessed graph lacks, whose y lies about D from the others. Within a round
it falls as 1 / (n + 1)². Along a path independent errors add in their squares, so the bonus is σ² / 2τ, as in
K-learning (O'Donoghue, 2021):

    bonus = min(σ² / 2τ, the most that is plausible),   τ = sqrt(the mean σ² of the steps so far) / deviations

Plausible is `deviations` × σ, or for an outcome that was never seen the best reward, and never a reward above
that. As the usual paths become certain τ falls, and ever slighter uncertainties are looked into. One that could
not change a choice even at its most plausible is left alone, which is what ends exploration.
"""

from typing import Any, NamedTuple

import numpy as np

from qrl.agents.common.counts import NONE, TransitionCounts, is_full, record
from qrl.agents.common.q_table import QTable
from qrl.agents.common.small_backups import Sweeping, onward_value, sweep
from qrl.agents.qualitative.tabular.constants import CONSTANTS
from qrl.agents.qualitative.tabular.rewards import Estimate, RewardPosterior
from qrl.agents.saving import stored
from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.compiled import hot_loop, inline, kernel

# The posterior of an outcome's mean reward at the start of a round, the noise in one reward, and whether it was seen.
_REWARD = np.dtype([("mean", float), ("variance", float), ("noise", float), ("seen", np.bool_)], align=True)
_VAGUE = 1e9  # a variance, against the noise: a new outcome's reward is whatever it pays


@stored("counts rewards values discount best_reward deviations unseen")
class RoundPosterior(NamedTuple):
    """The posterior at the start of a round, as the prior of that round's steps."""

    counts: TransitionCounts
    rewards: np.ndarray  # for each of its outcomes
    values: Floats  # the estimate of V
    discount: float
    best_reward: float
    deviations: float
    unseen: Floats  # for each pair, the second term of σ² × (n + 1)²

    @classmethod
    def of(
        cls, estimate: Estimate, values: Floats, best_reward: float, deviations: float, unseen: Floats, room: int
    ) -> "RoundPosterior":
        model, paid = estimate.model, estimate.rewards
        weight = model.probability * (estimate.steps * estimate.acted_on)[model.graph.pair_of_outcome]
        counts, index = TransitionCounts.of(model.graph, weight, room)
        rewards = np.empty(len(counts.outcomes), _REWARD)
        _lay_out(paid, index, counts.size[0], rewards)
        return cls(counts, rewards, values, model.discount, best_reward, deviations, unseen)


@hot_loop
def _lay_out(paid: RewardPosterior, index: Ints, listed: int, rewards: np.ndarray) -> None:
    for outcome in range(len(index)):
        if index[outcome] != NONE:
            own = rewards[index[outcome]]
            own.mean, own.variance = paid.mean[outcome], paid.variance[outcome]
            own.noise, own.seen = paid.noise[outcome], paid.seen[outcome]
    for new in rewards[listed:]:
        new.mean, new.variance, new.noise, new.seen = 0.0, _VAGUE * paid.usual_noise, paid.usual_noise, False


@stored(
    "=table counts sweeping round.posterior=posterior round.temperature=temperature round.end=round_end "
    "round.revisit_limit=revisit_limit round.over_limit=over_limit"
)
class Explorer(NamedTuple):
    table: QTable  # of optimistic values
    counts: TransitionCounts  # of all steps
    posterior: RoundPosterior
    sweeping: Sweeping
    temperature: float  # τ
    round_end: Ints  # one number
    revisit_limit: int  # how much more often than all earlier rounds this one may try a pair
    over_limit: Bools  # one: whether the last step went beyond that

    def act(self, state: int) -> int:
        return self.table.best[state]

    def observe(self, state: int, pair: int, reward: float, next_state: int, terminated: bool, truncated: bool) -> None:
        posterior = self.posterior
        record(self.counts, state, pair, reward, next_state, terminated)
        record(posterior.counts, state, pair, reward, next_state, terminated)
        mean, variance, plausible = moments(posterior, pair, self.counts.tries[pair])
        onward = onward_value(self.sweeping, posterior.counts, pair)[1]
        self.table.q[pair] = mean + bonus(variance, plausible, self.temperature) + onward
        sweep(self.sweeping, self.table, posterior.counts, state)
        # Going in circles, while the values of a spent bonus count down: a new plan starts from below.
        self.over_limit[0] = 2 * posterior.counts.tries[pair] > self.counts.tries[pair] + self.revisit_limit

    def paused(self) -> bool:
        return self.over_limit[0] or is_over(self) or is_full(self.counts)


@inline
def is_over(explorer: Explorer) -> bool:
    return explorer.counts.steps[0] == explorer.round_end[0] or is_full(explorer.posterior.counts)


@hot_loop
def neglected_pair(table: QTable, tries: Floats, state: int) -> int:
    """Returns the state's least tried legal pair if that has fallen too far behind, and else `NONE`.

    Where the rewards have no known bound, no evidence rules out a rare jackpot. So each action keeps up with the square
    root of the state's mean tries, as in forced exploration (Garivier and Kaufmann, 2016).
    """
    least, total, count = NONE, 0.0, 0
    for pair in range(np.int64(table.first_pair[state]), np.int64(table.first_pair[state + 1])):
        if table.q[pair] > -np.inf:
            least = pair if least == NONE or tries[pair] < tries[least] else least
            total, count = total + tries[pair], count + 1
    due = CONSTANTS.forced_tries * (np.sqrt(total / count) - np.sqrt(CONSTANTS.forced_after))
    return least if tries[least] < due else NONE


@inline
def moments(posterior: RoundPosterior, pair: int, tries: float) -> tuple[float, float, float]:
    """Returns the pair's mean reward, σ², and its greatest plausible bonus."""
    counts = posterior.counts
    steps = counts.tries[pair] + counts.prior_counts[pair]
    mean = first = second = of_rewards = unseen = 0.0
    index = counts.latest_of_pair[pair]
    while index != NONE:
        outcome, before = counts.outcomes[index], posterior.rewards[index]
        share = (outcome.count + outcome.prior) / steps
        gain = before.variance / (before.noise + outcome.count * before.variance)  # the normal posterior's
        reward = before.mean + gain * (outcome.total - outcome.count * before.mean)
        y = reward + (0.0 if outcome.terminated else posterior.discount * posterior.values[outcome.successor])
        mean, first, second = mean + share * reward, first + share * y, second + share * y**2
        of_rewards += share**2 * gain * before.noise
        unseen += 0.0 if before.seen or outcome.count else share * (posterior.best_reward - reward)
        index = outcome.sibling

    of_moves = max(second - first**2, 0.0) / (steps + 1) + posterior.unseen[pair] / (tries + 1) ** 2
    paid_more = min(posterior.deviations * np.sqrt(of_rewards) + unseen, max(posterior.best_reward - mean, 0.0))
    return mean, of_moves + of_rewards, posterior.deviations * np.sqrt(of_moves) + paid_more


@kernel
def bonus(variance: Any, plausible: Any, temperature: float) -> Any:
    return np.minimum(variance / (2 * temperature), plausible)


@kernel
def all_moments(posterior: RoundPosterior, tries: Floats) -> Floats:
    """The result is indexed [moment, pair], and 0 for a pair of which nothing is known."""
    found = np.zeros((3, len(tries)))
    for pair in range(len(tries)):
        if posterior.counts.prior_counts[pair] + posterior.counts.tries[pair] > 0:
            found[0, pair], found[1, pair], found[2, pair] = moments(posterior, pair, tries[pair])
    return found
