"""The kinds of environment, by the names that configs use."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from qrl.core.errors import blaming
from qrl.core.settings import by_name, choose, refuse_unused, validate
from qrl.environments.base import Environment
from qrl.environments.classic.kind import Classic
from qrl.environments.gym import Gymnasium
from qrl.environments.hanoi import Hanoi
from qrl.environments.maps import Map
from qrl.environments.maze import Maze
from qrl.environments.minigrid import MiniGrid
from qrl.environments.pursuit import Pursuit
from qrl.environments.python import PythonTask
from qrl.environments.rooms import Rooms
from qrl.environments.table import Log, Table

_GENERATED = Rooms, Maze, Classic, Hanoi, Pursuit
KINDS: dict[str, type[Environment]] = by_name("kind", *_GENERATED, Map, Table, Log, Gymnasium, MiniGrid, PythonTask)


def parse_environment(raw: dict[str, Any], where: str = "", folder: Path | None = None) -> Environment:
    environment = validate(choose(KINDS, raw.get("kind"), f"{where}.kind".lstrip(".")), raw, where, folder)
    with blaming(where) if where else nullcontext():
        environment.unused()  # which may have to make a simulator
    refuse_unused([environment], where)
    return environment
