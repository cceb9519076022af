"""Files that people write, as their editors really save them."""

import codecs
import tomllib
from typing import Any

MAX_FILE_SIZE = 1024 * 1024


def parse_toml(data: bytes) -> dict[str, Any]:
    """TOML as editors really save it. A ValueError says what is wrong with it."""
    if len(data) > MAX_FILE_SIZE:
        raise ValueError(f"it is larger than {MAX_FILE_SIZE:,} bytes.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise ValueError("it is nested too deeply.") from None
    except ValueError as error:
        hint = ' A text needs straight quotes, as in "text".' * ("Invalid value" in str(error))
        raise ValueError(f"it is not valid TOML: {error}.{hint}") from None
