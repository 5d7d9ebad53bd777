"""The exact rules of Blackjack-v1. A state is its observation, and whether the hand is a natural."""

from collections import Counter
from functools import cache
from itertools import product

CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}


def with_card(total, soft, card):
    hard = total - 10 * soft + card
    soft = bool(soft or card == 1) and hard <= 11
    return hard + 10 * soft, int(soft)


@cache
def dealer(total, soft):
    """The chance of each final total, with 0 for a bust."""
    if total >= 17:
        return {total if total <= 21 else 0: 1.0}
    ends = Counter()
    for card, chance in CARDS.items():
        ends.update({end: chance * share for end, share in dealer(*with_card(total, soft, card)).items()})
    return ends


def outcomes(state):
    total, shown, soft, natural = state
    if natural:
        tie = {1: CARDS[10], 10: CARDS[1]}.get(shown, 0)
        stick = [(tie, state, 0, True), (1 - tie, state, 1, True)]
    else:
        ends = dealer(*with_card(0, 0, shown)).items()
        stick = [(chance, state, (total > end) - (total < end), True) for end, chance in ends]
    hands = [(chance, *with_card(total, soft, card)) for card, chance in CARDS.items()]
    hit = [(p, state, -1, True) if new > 21 else (p, (new, shown, still, 0), 0) for p, new, still in hands]
    return {0: stick, 1: hit}


STARTS = Counter()
for first, second, shown in product(CARDS, repeat=3):
    total, soft = with_card(*with_card(0, 0, first), second)
    STARTS[total, shown, soft, int(total == 21)] += CARDS[first] * CARDS[second] * CARDS[shown]
