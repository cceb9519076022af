"""Staff's Markdown as HTML. Raw HTML in it stays text, and a link cannot run a script.

Comments are left out. No editor's preview shows them, so their author takes them to be hidden.
"""

import functools
import posixpath
import re
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

_SCHEMES = ("http", "https", "mailto")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


def _skip_comment_lines(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A comment on lines of its own. Unlike one within a paragraph, it may have empty lines."""
    found = _COMMENT.match(state.src, state.bMarks[first] + state.tShift[first])
    if found is None:
        return False
    last = first + found[0].count("\n")
    if last >= end or state.src[found.end() : state.eMarks[last]].strip():
        return False
    if not silent:
        state.line = last + 1
    return True


def _skip_comment(state: StateInline, _silent: bool) -> bool:
    found = _COMMENT.match(state.src, state.pos, state.posMax)
    if found is not None:
        state.pos = found.end()
    return found is not None


_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.block.ruler.before("html_block", "comment", _skip_comment_lines, {"alt": ["paragraph"]})
_PARSER.inline.ruler.before("html_inline", "comment", _skip_comment)


class Places(NamedTuple):
    """Where a text's relative links begin and may lead. The paths are from the course's folder."""

    folder: str  # Of the text.
    handout: str
    address: str  # At which the handout is served.


_NOWHERE = Places("", "", "")


class Link(NamedTuple):
    """Or a picture."""

    written: str
    target: str  # Empty if only its words are kept.


class Rendered(NamedTuple):
    html: Markup
    links: list[Link]


def to_html(text: str, places: Places = _NOWHERE) -> Markup:
    return render(text, places).html


@functools.lru_cache(maxsize=256)  # A page asks for itself again every few seconds.
def render(text: str, places: Places) -> Rendered:
    """A link to a file outside the handout would lead nowhere, so only its words are kept."""
    tokens = _PARSER.parse(text)
    links = []
    for index, token in enumerate(tokens):
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + 1)}"  # The page has its own first heading.
        if token.type == "heading_open":
            token.attrSet("id", _anchor(tokens[index + 1].content))
        # The site's policy allows no style attribute, and that is how columns are aligned.
        if token.attrs.pop("style", "") == "text-align:right":
            token.attrSet("class", "num")
        if token.children:
            links += _mend_links(token.children, places)
    html = _PARSER.renderer.render(tokens, _PARSER.options, {})
    # What scrolls sideways must be within the keyboard's reach. Every < of the text is escaped.
    html = html.replace("<pre>", '<pre tabindex="0">')
    html = html.replace("<table>", '<div class="sideways" tabindex="0"><table>')
    return Rendered(Markup(html.replace("</table>", "</table></div>")), links)


def _anchor(heading: str) -> str:
    """As GitHub makes it, behind a prefix that keeps it apart from the page's own ids."""
    return "text-" + re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _mend_links(tokens: list[Token], places: Places) -> list[Link]:
    links = []
    leads_nowhere = False
    for token in tokens:
        if token.type == "link_open":
            written = str(token.attrs["href"])
            token.attrs["href"] = target = _target(written, places)
            token.hidden = leads_nowhere = not target
            links.append(Link(unquote(written), target))
        elif token.type == "link_close":
            token.hidden = leads_nowhere
        elif token.type == "image":
            written = str(token.attrs["src"])
            token.attrs["src"] = target = _target(written, places)
            # The site's policy loads no picture from another site.
            if not target.startswith("/"):
                token.type, token.children, target = "text", None, ""
            links.append(Link(unquote(written), target))
    return links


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
