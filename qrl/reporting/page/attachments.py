"""Pictures and downloads inside the page, so that it still works when it is sent on alone."""

import base64
import json
import re
import zipfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from qrl.core.storage import reading
from qrl.reporting.figures.figure import CAPTIONS, FILM

_LARGEST = 200_000  # bytes, of a download that the page holds
_ROOM = 10_000_000  # for all of them
_TYPES = {".png": "image/png", ".pdf": "application/pdf", ".csv": "text/csv", ".tex": "text/plain"}


class Download(NamedTuple):
    name: str
    path: str  # in the report's folder
    address: str  # empty if it is too large for the page

    @property
    def saved_as(self) -> str:
        """It begins with the task's name, so that two tasks' files do not collide."""
        return re.sub(r"[^\w.-]", "_", self.path)


class Attachments:
    def __init__(self) -> None:
        self._room, self._figures = _ROOM, count(1)

    def download(self, path: str, content: bytes | None) -> Download:
        name = PurePath(path).name
        if content is None or len(content) > min(_LARGEST, self._room):
            return Download(name, path, "")
        self._room -= len(content)
        return Download(name, path, _address(name, content))

    def unpack(self, bundles: Sequence[Path], folder: str) -> tuple[list[dict[str, Any]], dict[str, Download]]:
        """Returns the figures with their pictures, and the other files by name."""
        figures, files = [], {}
        for path in bundles:
            with reading(path), zipfile.ZipFile(path) as archive:
                for file in archive.infolist():
                    if not file.filename.endswith((".png", ".gif", CAPTIONS)):
                        content = archive.read(file) if file.file_size <= _LARGEST else None
                        files[file.filename] = self.download(folder + file.filename, content)
                for caption in json.loads(archive.read(CAPTIONS)) if CAPTIONS in archive.namelist() else []:
                    name = caption["name"]
                    pictures = {"picture": f"{name}.png"} | ({"film": FILM.format(name)} if caption["frames"] else {})
                    inline = {key: _address(file, archive.read(file)) for key, file in pictures.items()}
                    inline["anchor"] = f"figure-{next(self._figures)}"
                    figures.append(caption | inline | {"files": [files.pop(f"{name}.{end}") for end in ("pdf", "csv")]})
        return figures, files


def _address(name: str, content: bytes) -> str:
    kind = _TYPES.get(PurePath(name).suffix, "application/octet-stream")
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
