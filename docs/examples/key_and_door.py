"""A corridor of ten cells. The key lies at its left end, and a locked door bars the exit on the right."""

KEY, DOOR, EXIT = 0, 7, 9
STARTS = [(4, False)]  # the cell, and whether the key is in hand


def outcomes(state, stumble=0.1):
    cell, has_key = state
    if cell == EXIT:
        return {}  # no actions: the episode ends here

    def walk(to):
        if to < 0 or (to == DOOR and not has_key):
            return [(1.0, state, -1)]
        return [(1 - stumble, (to, has_key), 20 if to == EXIT else -1), (stumble, state, -1)]

    actions = {"left": walk(cell - 1), "right": walk(cell + 1)}
    if cell == KEY and not has_key:
        actions["take key"] = [(1.0, (cell, True), -1)]
    return actions
