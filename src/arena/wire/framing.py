"""Cutting a byte stream into JSON objects, wherever it was split or joined.

Each byte is scanned once, however the input trickles in. The framer only finds where an object
ends; whether it parses is the protocol's business.
"""

import codecs
import re

_FILLER = re.compile(rb"(?:[ \t\r\n\0]++|\xef\xbb\xbf)*+")
_STRUCTURE = re.compile(rb'["{}\[\]]')
_STRING_BODY = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
_CLOSER = {ord("{"): ord("}"), ord("["): ord("]")}
_QUOTE = ord('"')
MAX_SIZE = 64 * 1024  # Of a message with the filler before it: room for any stack trace.
MAX_DEPTH = 32
SAMPLE_SIZE = 8192  # How much of a bad message is kept to show its author.


class Unreadable(ValueError):
    """The input is not a JSON object. `sample` is how it began."""

    def __init__(self, reason: str, sample: bytes) -> None:
        super().__init__(reason)
        self.sample = sample[:SAMPLE_SIZE]


class OverLimit(Unreadable):
    pass


class Framer:
    __slots__ = (
        "_begin",
        "_closers",
        "_in_string",
        "_max_depth",
        "_max_size",
        "_scanned",
        "buffer",
    )

    def __init__(self, *, max_size: int = MAX_SIZE, max_depth: int = MAX_DEPTH) -> None:
        self._max_size = max_size
        self._max_depth = max_depth
        self.buffer = bytearray()  # Input not yet taken, from the filler before the next object.
        self._restart()

    def _restart(self) -> None:
        self._begin = self._scanned = 0
        self._closers = b""
        self._in_string = False

    def feed(self, data: bytes | bytearray) -> None:
        self.buffer += data

    def clear(self) -> None:
        self.buffer.clear()
        self._restart()

    def has_content(self) -> bool:
        """Whether anything but filler waits."""
        return _FILLER.fullmatch(self.buffer) is None

    def take(self) -> bytes | None:
        """The next object, or `None` until it is complete. After `Unreadable`, call `clear`."""
        if (self._closers or self._find_beginning()) and self._find_end():
            frame = bytes(self.buffer[self._begin : self._scanned])
            del self.buffer[: self._scanned]
            self._restart()
            return frame
        if len(self.buffer) > self._max_size:
            raise OverLimit(f"a message is longer than {self._max_size} bytes", self._sample())
        return None

    def peek(self) -> bytes | None:
        """What `take` would return, if that is an object."""
        trial = Framer(max_size=self._max_size, max_depth=self._max_depth)
        trial.buffer += self.buffer
        try:
            return trial.take()
        except Unreadable:
            return None

    def _skip(self, pattern: re.Pattern[bytes]) -> bytes:
        """Move past `pattern`, and return the next few bytes that lie within the size limit."""
        skipped = pattern.match(self.buffer, self._scanned, self._max_size)
        assert skipped is not None
        self._scanned = skipped.end()
        return bytes(self.buffer[self._scanned : min(self._scanned + 3, self._max_size)])

    def _find_beginning(self) -> bool:
        ahead = self._skip(_FILLER)
        if codecs.BOM_UTF8.startswith(ahead):  # Nothing yet, or part of a BOM.
            return False
        if not ahead.startswith(b"{"):
            raise Unreadable("a message must begin with {", self._sample())
        self._begin = self._scanned
        return True

    def _find_end(self) -> bool:
        while not self._in_string or self._leave_string():
            found = _STRUCTURE.search(self.buffer, self._scanned, self._max_size)
            if found is None:
                self._scanned = min(len(self.buffer), self._max_size)
                break
            self._scanned = found.end()
            self._follow(self.buffer[found.start()])
            if not self._closers:
                return True
        return False

    def _leave_string(self) -> bool:
        if not self._skip(_STRING_BODY).startswith(b'"'):
            return False
        self._scanned += 1
        self._in_string = False
        return True

    def _follow(self, byte: int) -> None:
        if byte == _QUOTE:
            self._in_string = True
        elif byte in _CLOSER:
            self._closers += bytes([_CLOSER[byte]])
            if len(self._closers) > self._max_depth:
                reason = f"a message is nested deeper than {self._max_depth} levels"
                raise OverLimit(reason, self._sample())
        elif byte == self._closers[-1]:
            self._closers = self._closers[:-1]
        else:
            reason = f"not JSON: {chr(byte)} where {chr(self._closers[-1])} should be"
            raise Unreadable(reason, self._sample())

    def _sample(self) -> bytes:
        return bytes(self.buffer[:SAMPLE_SIZE])
