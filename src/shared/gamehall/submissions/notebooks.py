"""A Jupyter notebook as the script that "Run All" amounts to."""

import re

import msgspec

from gamehall.submissions.files import File

_MAX_SIZE = 64 * 1024**2  # Pictures among its outputs make a notebook far larger than its code.
# A line for Jupyter itself, such as `%matplotlib inline` or `!pip install numpy`.
_MAGIC_LINE = re.compile(r"^([ \t]*)(?:%{1,2}|! ?)[A-Za-z].*", re.MULTILINE)
# With any other `%%` at its top, such as `%%bash`, the rest of a cell is not run as Python.
_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time\b|capture\b)")


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class _Kernel(msgspec.Struct):
    language: str = "python"


class _Metadata(msgspec.Struct):
    kernelspec: _Kernel = msgspec.field(default_factory=_Kernel)


class _Notebook(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


def code_of(file: File) -> str:
    """Empty if it is no notebook, or not one for Python."""
    if file.size > _MAX_SIZE:
        return ""
    try:
        notebook = msgspec.json.decode(b"".join(file.chunks()), type=_Notebook)
    except (ValueError, RecursionError):
        return ""
    if notebook.metadata.kernelspec.language.lower() != "python":
        return ""
    cells = ["".join(cell.source) for cell in notebook.cells if cell.cell_type == "code"]
    python = [cell for cell in cells if not _OTHER_LANGUAGE.match(cell)]
    return "\n\n".join(_MAGIC_LINE.sub(r"\1pass", cell) for cell in python).strip()
