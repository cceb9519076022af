"""HTML as nested lists, for the live page, which never parses markup."""

from html.parser import HTMLParser

Node = list[object]  # A tag, its attributes, and then its children: nodes and texts.


def as_nodes(html: str) -> list[object]:
    """Every element in `html` must be closed."""
    parser = _Parser()
    parser.feed(html)
    return [node for node in parser.open[0] if not isinstance(node, str)]


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open: list[Node] = [[]]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        node: Node = [tag, dict(attrs)]
        self.open[-1].append(node)
        self.open.append(node)

    def handle_endtag(self, tag: str) -> None:
        self.open.pop()

    def handle_data(self, data: str) -> None:
        self.open[-1].append(data)
