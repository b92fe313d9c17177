"""Numbers in a sheet, whichever way a spreadsheet's locale wrote them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from devval.report.msprof.errors import ProfileError
from devval.report.msprof.sheets import Sheet

MISSING = frozenset({"", "n/a", "na", "#n/a", "nan", "null", "none", "-", "--"})
EVIDENCE_ROWS = 1000
# A spreadsheet shows a timestamp as 1.77806E+15, and saves what it shows.
LEAST_TIMESTAMP_DIGITS = 15

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
_OTHER_MARK = {",": ".", ".": ","}


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


class Numbers:
    """Reads one sheet's numbers. The decimal mark is settled once, from the cells that leave no doubt."""

    def __init__(self, sheet: Sheet, columns: Iterable[int | None]) -> None:
        self._path = sheet.path
        indexes = [index for index in columns if index is not None]
        cells = [_bare(row[index]) for _, row in sheet.peek(EVIDENCE_ROWS) for index in indexes]
        certain = {mark for cell in cells if (mark := _certain_mark(cell))}
        if len(certain) == 1:
            self._mark = certain.pop()
        else:
            # A locale that separates cells by semicolons does so because its decimal mark is the comma.
            commas = sheet.delimiter == ";" and not certain and any("," in cell for cell in cells)
            self._mark = "," if commas else ""

    def real(self, cell: str, line: int) -> float | None:
        text = self._text(cell, line)
        if text is None:
            return None
        value = float(text) / 100 if cell.endswith("%") else float(text)
        if not math.isfinite(value):
            raise ProfileError(f"{self._path}:{line}: {cell!r} is too large")
        return value

    def whole(self, cell: str, line: int) -> int | None:
        """A count or an id. These are never measured, so one that is no number is only absent."""
        if cell.isascii() and cell.isdigit() and len(cell) < 20:
            return int(cell)
        try:
            value = self.real(cell, line)
        except ProfileError:
            return None
        return None if value is None else round(value)

    def nanoseconds(self, cell: str, line: int, per_unit: int) -> int | None:
        """A timestamp, exactly: as a float it would be a quarter of a microsecond out."""
        text = self._text(cell, line)
        if text is None:
            return None
        value = Decimal(text)
        if "e" in text.lower() and len(value.as_tuple().digits) < LEAST_TIMESTAMP_DIGITS:
            return None
        return int(value * per_unit)

    def _text(self, cell: str, line: int) -> str | None:
        """The number as Python writes it."""
        if self._mark != "," and _PLAIN.fullmatch(cell):
            return cell
        if is_missing(cell):
            return None
        text = _bare(cell)
        mark = _certain_mark(text) or self._mark
        if not mark and _GROUPED[","].fullmatch(text):
            raise ProfileError(
                f"{self._path}:{line}: the comma in {cell!r} may be a decimal mark or may group thousands; "
                "save the file with a decimal point and no grouping"
            )
        mark = mark or "."
        integer, found, fraction = text.partition(mark)
        if _GROUPED[_OTHER_MARK[mark]].fullmatch(integer):
            integer = integer.replace(_OTHER_MARK[mark], "")
        text = f"{integer}.{fraction}" if found else integer
        if not _PLAIN.fullmatch(text):
            raise ProfileError(f"{self._path}:{line}: {cell[:40]!r} is not a number")
        return text


def _bare(cell: str) -> str:
    """Without what spreadsheets add: marks that force text, spaces between thousands, a percent sign."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return re.sub(r"""[\s'\u2019"=]|%$""", "", text)


def _certain_mark(text: str) -> str:
    """The decimal mark, if this number alone shows which it is."""
    marks = re.findall(r"[.,]", text)
    if not marks or not re.fullmatch(r"[-+\d.,eE]+", text):
        return ""
    if not _GROUPED[marks[-1]].fullmatch(text):
        return str(marks[-1])
    return _OTHER_MARK[marks[-1]] if marks[1:] else ""
