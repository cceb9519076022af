"""Staff's Markdown as HTML. Raw HTML in it stays text, and a link cannot run a script."""

import functools
import posixpath
import re
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_SCHEMES = ("http", "https", "mailto")


class Places(NamedTuple):
    """Where a text's relative links begin and may lead. The paths are from the course's folder."""

    folder: str  # Of the text.
    handout: str
    address: str  # At which the handout is served.


_NOWHERE = Places("", "", "")


@functools.lru_cache(maxsize=256)  # A page asks for itself again every few seconds.
def to_html(text: str, places: Places = _NOWHERE) -> Markup:
    """A link to a file outside the handout would lead nowhere, so only its words are kept."""
    tokens = _PARSER.parse(text)
    for index, token in enumerate(tokens):
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + 1)}"  # The page has its own first heading.
        if token.type == "heading_open":
            token.attrSet("id", _anchor(tokens[index + 1].content))
        # The site's policy allows no style attribute, and that is how columns are aligned.
        if token.attrs.pop("style", "") == "text-align:right":
            token.attrSet("class", "num")
        if token.children:
            _mend_links(token.children, places)
    html = _PARSER.renderer.render(tokens, _PARSER.options, {})
    # What scrolls sideways must be within the keyboard's reach. Every < of the text is escaped.
    html = html.replace("<pre>", '<pre tabindex="0">')
    html = html.replace("<table>", '<div class="sideways" tabindex="0"><table>')
    return Markup(html.replace("</table>", "</table></div>"))


def _anchor(heading: str) -> str:
    """As GitHub makes it, behind a prefix that keeps it apart from the page's own ids."""
    return "text-" + re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _mend_links(tokens: list[Token], places: Places) -> None:
    leads_nowhere = False
    for token in tokens:
        if token.type == "link_open":
            target = _target(str(token.attrs["href"]), places)
            token.attrs["href"] = target
            token.hidden = leads_nowhere = not target
        elif token.type == "link_close":
            token.hidden = leads_nowhere
        elif token.type == "image":
            token.attrs["src"] = _target(str(token.attrs["src"]), places)
            # The site's policy loads no picture from another site.
            if not str(token.attrs["src"]).startswith("/"):
                token.type, token.children = "text", None


def _target(written: str, places: Places) -> str:
    """Empty if there is nothing to lead to."""
    try:
        link = urlsplit(written)
    except ValueError:
        return ""
    if link.scheme or link.netloc:
        return written if link.scheme in _SCHEMES else ""
    if not link.path:
        return f"#text-{link.fragment}" if link.fragment else ""
    if link.path.startswith("/"):
        return written
    path = posixpath.normpath(posixpath.join(places.folder, unquote(link.path)))
    if not places.handout or not f"{path}/".startswith(f"{places.handout}/"):
        return ""
    within = path.removeprefix(places.handout)
    return places.address + (quote(within) or ".zip")
