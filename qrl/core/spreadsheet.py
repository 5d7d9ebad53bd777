"""Names in CSV files: a leading apostrophe keeps a spreadsheet from running one as a formula."""

import re

_FORMULA = re.compile(r"'*(?![-+]?\d+(\.\d+)?$)[-+=@\t\r]")


def protect(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unprotect(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
