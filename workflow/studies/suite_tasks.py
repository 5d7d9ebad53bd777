"""Two tasks of the suite that are no classics."""

STARTS = [0]


def corridor(cell, length=15):
    """It never ends. One move in five fails, and reaching the far end pays 1 and sends the agent anywhere."""
    if cell == length:
        anywhere = [(1 / length, start, 0) for start in range(length)]
        return {"left": anywhere, "right": anywhere}

    def walk(way):
        steps = [(0.8, cell + way), (0.15, cell), (0.05, cell - way)]
        return [(chance, max(to, 0), to == length) for chance, to in steps]

    return {"left": walk(-1), "right": walk(1)}


def noisy_chain(stage, length=6, noise=8):
    """At each stage one action pays 1 more than the other on average, under noise many times that."""
    if stage == length:
        return {}
    means = {"a": stage % 2, "b": 1 - stage % 2}
    return {action: [(0.5, stage + 1, mean + sign * noise) for sign in (-1, 1)] for action, mean in means.items()}
