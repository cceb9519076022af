from gamehall import Game

# Change these three lines for another game. A knight has abs(x * y) == 2, for x and y to ±2.
STEPS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
BOARD = [(x, y) for x in range(6) for y in range(6)]
BLOCKED = []

NAME = {(x, y): f"{chr(ord('a') + x)}{y + 1}" for x, y in BOARD}
NEAR = {NAME[x, y]: [NAME.get((x + dx, y + dy)) for dx, dy in STEPS] for x, y in BOARD}
WIDTH, HEIGHT = (max(axis) + 1 for axis in zip(*BOARD, strict=True))


class Isola(Game):
    """A turn has two moves, and each is a cell such as `c4`. First step to a free cell next to
    your pawn, also diagonally. Then block any free cell for good. Who cannot step has lost.

    The `view` has the cells of both `pawns`, the `free` cells, the `player` whose turn it is, and
    whether she `has_stepped`. Player 0 is red, and player 1 is blue.
    """

    def start(self, random):
        first, *free, last = [NAME[cell] for cell in BOARD if cell not in BLOCKED]
        return {"pawns": [first, last], "free": free, "player": 0, "has_stepped": False}

    def to_move(self, state):
        return state["player"]

    def legal_moves(self, state):
        if state["has_stepped"]:
            return state["free"]
        return [cell for cell in NEAR[state["pawns"][state["player"]]] if cell in state["free"]]

    def play(self, state, move, random):
        player, free = state["player"], [cell for cell in state["free"] if cell != move]
        if state["has_stepped"]:
            return state | {"free": free, "player": 1 - player, "has_stepped": False}
        pawns = list(state["pawns"])
        left, pawns[player] = pawns[player], move
        return state | {"free": [*free, left], "pawns": pawns, "has_stepped": True}

    def outcome(self, state):
        # Player 0 scores 1 if player 1 is the one who is stuck.
        return None if self.legal_moves(state) else state["player"]

    def text(self, state):
        signs = {cell: cell for cell in state["free"]} | dict(
            zip(state["pawns"], "01", strict=True)
        )
        rows = [[signs.get(NAME.get((x, y)), "") for x in range(WIDTH)] for y in range(HEIGHT)]
        return "\n".join("".join(f"{sign:4}" for sign in row) for row in reversed(rows))

    def svg(self, state):
        colours = dict.fromkeys(state["free"], "wheat")
        colours |= dict(zip(state["pawns"], ["crimson", "royalblue"], strict=True))
        cells = "".join(
            f'<rect x="{x + 0.05}" y="{HEIGHT - y - 0.95}" width="0.9" height="0.9" rx="0.1" '
            f'fill="{colours.get(name, "dimgray")}"/>'
            for (x, y), name in NAME.items()
        )
        return f'<svg viewBox="0 0 {WIDTH} {HEIGHT}">{cells}</svg>'
