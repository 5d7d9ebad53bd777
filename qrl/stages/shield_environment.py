"""Finds the safe actions, and the best value that keeps to them."""

from qrl.core.mdp import MDP
from qrl.structure.shield import Shield


def shield_environment(model: MDP, discount: float | None) -> Shield:
    return Shield.of(model.with_discount(discount))
