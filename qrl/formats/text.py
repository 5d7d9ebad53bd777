"""Text files, which are all UTF-8."""

from pathlib import Path

from qrl.core.errors import InputError


def read_text(path: Path, formats: str) -> str:
    """`formats` says what the file should have been."""
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise not_utf8(path.name, formats) from None


def not_utf8(name: str, formats: str) -> InputError:
    return InputError(f"{name} is not UTF-8 text; {formats}")
