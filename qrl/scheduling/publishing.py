"""Putting a finished study under `reports/`, in place of the last one.

A manifest lists what was published. All new files are unpacked aside first, then the old ones go, and
only then the new ones come, so at no moment does the folder mix two studies. A file that the user put
there or edited is never deleted; if it is in the way it gets `.kept` added to its name.
"""

import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

from qrl.fingerprint import file_digest
from qrl.storage import atomically, reading

REPORTS = Path("reports")
PAGE = "index.html"
_MANIFEST = REPORTS / ".published.json"
_STAGING = REPORTS / ".staging"


def is_published(key: str) -> bool:
    """Whether the study with this key lies there, whole and unchanged."""
    published, files = _read_manifest()
    return published == key and all(_is_unchanged(name, digests) for name, digests in files.items())


def publish(key: str, folders: list[tuple[str, Path]]) -> None:
    """Unpacks each bundle into its folder."""
    shutil.rmtree(_STAGING, ignore_errors=True)
    try:
        for folder, bundle in folders:
            with reading(bundle), zipfile.ZipFile(bundle) as archive:
                archive.extractall(_STAGING / folder)
        staged = sorted((path for path in _STAGING.rglob("*") if path.is_file()), key=lambda path: path.name == PAGE)
        new = {path.relative_to(_STAGING).as_posix(): [file_digest(path)] for path in staged}
        old = _read_manifest()[1]
        either = {name: old.get(name, []) + new.get(name, []) for name in old | new}
        _write_manifest(None, either)  # so that a run which dies below leaves nothing unlisted

        for name, digests in either.items():
            _clear(name, digests, in_the_way=name in new)
        for name in new:
            if not (REPORTS / name).parent.is_dir():
                keep((REPORTS / name).parent)
                (REPORTS / name).parent.mkdir()
            (_STAGING / name).replace(REPORTS / name)
        _write_manifest(key, new)
    finally:
        shutil.rmtree(_STAGING, ignore_errors=True)


def _clear(name: str, digests: list[str], in_the_way: bool) -> None:
    path = REPORTS / name
    if _is_unchanged(name, digests):
        path.unlink(missing_ok=True)
        with suppress(OSError):  # unless the folder holds more
            path.parent.rmdir()
    elif in_the_way:
        keep(path)


def keep(path: Path) -> None:
    """Moves a file of the user's out of the way."""
    kept = path
    while kept.exists():
        kept = kept.with_name(f"{kept.name}.kept")
    if kept != path:
        path.rename(kept)


def _is_unchanged(name: str, digests: list[str]) -> bool:
    return (REPORTS / name).is_file() and file_digest(REPORTS / name) in digests


def _read_manifest() -> tuple[str | None, dict[str, list[str]]]:
    try:
        manifest = json.loads(_MANIFEST.read_bytes())
    except (FileNotFoundError, ValueError):
        return None, {}
    inside = {name: digests for name, digests in manifest["files"].items() if not {"..", ""} & set(name.split("/"))}
    return manifest["key"], inside


def _write_manifest(key: str | None, files: dict[str, list[str]]) -> None:
    with atomically(_MANIFEST) as partial:
        partial.write_text(json.dumps({"key": key, "files": files}, indent=1))
