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

from qrl.core.fingerprint import file_digest
from qrl.core.storage import atomically, reading

REPORTS = Path("reports")
PAGE = "index.html"
_MANIFEST = ".published.json"
_STAGING = ".qrl-staging"


def is_published(key: str) -> bool:
    """Returns whether the study with this key lies there, whole and unchanged."""
    published, files = _read_manifest(REPORTS)
    return published == key and all(_is_unchanged(REPORTS / name, digests) for name, digests in files.items())


def publish(key: str, folders: list[str], bundles: list[Path], root: Path = REPORTS) -> None:
    """Unpacks each bundle into its folder."""
    staging = root / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    try:
        for folder, bundle in zip(folders, bundles, strict=True):
            with reading(bundle), zipfile.ZipFile(bundle) as archive:
                archive.extractall(staging / folder, [name for name in archive.namelist() if name[0] != "."])
        staged = sorted((path for path in staging.rglob("*") if path.is_file()), key=lambda path: path.name == PAGE)
        new = {path.relative_to(staging).as_posix(): [file_digest(path)] for path in staged}
        old = _read_manifest(root)[1]
        either = {name: old.get(name, []) + new.get(name, []) for name in old | new}
        _write_manifest(root, None, either)  # so that a run which dies below leaves nothing unlisted

        for name, digests in either.items():
            _clear(root / name, digests, in_the_way=name in new)
        for name in new:
            if not (root / name).parent.is_dir():
                keep((root / name).parent)
                (root / name).parent.mkdir()
            (staging / name).replace(root / name)
        _write_manifest(root, key, new)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _clear(path: Path, digests: list[str], in_the_way: bool) -> None:
    if _is_unchanged(path, digests):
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


def _is_unchanged(path: Path, digests: list[str]) -> bool:
    return path.is_file() and file_digest(path) in digests


def _read_manifest(root: Path) -> tuple[str | None, dict[str, list[str]]]:
    try:
        manifest = json.loads((root / _MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        return None, {}
    inside = {name: digests for name, digests in manifest["files"].items() if not {"..", ""} & set(name.split("/"))}
    return manifest["key"], inside


def _write_manifest(root: Path, key: str | None, files: dict[str, list[str]]) -> None:
    with atomically(root / _MANIFEST) as partial:
        partial.write_text(json.dumps({"key": key, "files": files}, indent=1))
