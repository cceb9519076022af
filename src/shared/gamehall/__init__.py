"""All that depends on no game's rules. Its only public name is `Game`, for a game of one's own."""

from typing import TYPE_CHECKING

from gamehall.exports import export_lazily

if TYPE_CHECKING:
    from gamehall.game import Game

__all__ = ["Game"]

export_lazily(__name__, ["gamehall.game"])
