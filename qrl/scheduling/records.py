"""Keys for the jobs that run the user's code, whose dependencies are known only once they have run.

Such a job gets a random key, and leaves a record of what it read in `<key>.<identity>.reads`, where
the identity hashes all that is known beforehand. A later plan takes the key of a record that is still
current. A key is never made twice, so a lost record can cost time but cannot revive a stale result.
"""

import json
import secrets
from functools import cache
from pathlib import Path

from qrl.dependencies import Dependencies, answer, are_current
from qrl.storage import atomically


class Records:
    """As of one moment, since it remembers each answer."""

    def __init__(self) -> None:
        self._ask = cache(answer)
        self.find = cache(self._find)

    def _find(self, folder: Path, identity: str) -> Path:
        """A current record, else that of a job which has yet to finish, else a new one."""
        records = {path: read_record(path) for path in sorted(folder.glob(f"*.{identity}.reads"))}
        current = (path for path, read in records.items() if read is not None and are_current(read, self._ask))
        waiting = (path for path, read in records.items() if read is None)
        return next(current, None) or next(waiting, folder / f"{secrets.token_hex(10)}.{identity}.reads")


def read_record(path: Path) -> Dependencies | None:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        return {"damaged:": ""}  # which is never current


def write_record(path: Path, dependencies: Dependencies | None) -> None:
    with atomically(path) as partial:
        partial.write_text(json.dumps(dependencies, indent=1))
