"""Opening users' files: text, delimited rows and workbooks, and errors that name the file."""

from __future__ import annotations

import csv
import io
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from brainbraid.errors import InputError

Rows = list[tuple[int, list[str]]]
"""Each row that holds anything, with its line number."""

DELIMITERS = "\t;,| "
WORKBOOKS = (".xlsx", ".xlsm")
PICKLED = "It is a pickle, which is never loaded because loading one can run code."


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Whatever goes wrong while reading `place` becomes an `InputError` that starts with it."""
    try:
        yield
    except InputError as error:
        if error.at or str(error).startswith(str(place)):
            raise
        raise InputError(f"{place}: {error}") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{place}: {error.strerror}.") from error
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # each format's library has exceptions of its own
        raise InputError(
            f"{place}: It cannot be read; it may be truncated, or not in the format that its name says "
            f"({type(error).__name__}: {error}). Copy or export it again."
        ) from error


def check_file(path: Path) -> None:
    """Refuse an empty or pickled file, whatever its name."""
    with path.open("rb") as file:
        start = file.read(2)
    if not start:
        raise InputError("The file is empty. Copy or export it again.")
    if start in (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"):
        raise InputError(f"{PICKLED} Save the numbers as text, or with numpy.save.")


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    check_file(path)
    data = path.read_bytes()
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = (
        data.decode()
        if data.isascii()
        else str(from_bytes(data, cp_isolation=encodings, threshold=1).best() or "")
    )
    if not text or "\0" in text:
        raise InputError("It is not a text file. Save it as UTF-8 CSV or TSV, or as xlsx.")
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).lstrip("\ufeff")


def read_sheets(path: Path) -> dict[str, Rows]:
    """The rows of each visible worksheet. A text file is one sheet with no name."""
    if path.suffix.lower() not in WORKBOOKS:
        text = read_text(path)
        return {"": list(split_rows(text, delimiter_of(text)))}
    from openpyxl import load_workbook

    check_file(path)
    with (
        warnings.catch_warnings(action="ignore"),
        path.open("rb") as file,
    ):  # of styles that it would not keep
        sheets = {}
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs store wrong ones
            cells = (["" if cell is None else str(cell).strip() for cell in row] for row in sheet.values)
            if sheet.sheet_state == "visible":
                sheets[sheet.title] = [(line, row) for line, row in enumerate(cells, 1) if any(row)]
        return sheets


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text)
    spaced = (" ".join(line.split()) for line in lines)
    reader = csv.reader(spaced if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def delimiter_of(text: str) -> str:
    """The delimiter that splits most of the first rows evenly. Spaces are the last resort."""

    def even_rows(delimiter: str) -> float:
        try:
            widths = [len(row) for _, row in islice(split_rows(text[:1_000_000], delimiter), 40)]
        except csv.Error:  # a long row that this delimiter does not split
            return 0
        split = Counter(width for width in widths if width > 1)
        return (max(split.values(), default=0) + split.total()) * (0.6 if delimiter == " " else 1)

    return max(DELIMITERS, key=even_rows)
