"""Bytes in, lines out, in bounded memory."""

import codecs


class LineReader:
    """Lines come without their ending or a leading BOM. Blank ones are skipped.

    A line of more than `limit` bytes comes as one `None`, as soon as it passes the limit.
    """

    __slots__ = ("_limit", "_partial", "_skipping", "between_lines")

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._partial = b""
        self._skipping = False
        self.between_lines = True

    def feed(self, data: bytes) -> list[bytes | None]:
        """The lines that `data` completes. `b""` is the end of input, which ends a line too."""
        *complete, rest = (self._partial + (data or b"\n")).split(b"\n")
        if self._skipping:
            if not complete:
                return []
            self._skipping = False
            del complete[0]
        lines: list[bytes | None] = []
        for ended in complete:
            line = ended.removesuffix(b"\r")
            if len(line) > self._limit:
                lines.append(None)
            elif (line := line.removeprefix(codecs.BOM_UTF8)).strip():
                lines.append(line)
        if rest and len(rest.removesuffix(b"\r")) > self._limit:
            lines.append(None)
            rest, self._skipping = b"", True
        self._partial, self.between_lines = rest, not (rest or self._skipping)
        return lines
