from gamehall import Game

COLUMNS, ROWS, IN_A_ROW = 7, 6, 4


class ConnectFour(Game):
    """Drop a disc into one of the columns `1` to `7`. It falls to the lowest free cell.

    Four of your discs in a row, a column or a diagonal win. A full board is a draw.

    The `view` has the `columns` from left to right. Each is a string of its discs from the bottom
    up: `x` for player 0, who is red, and `o` for player 1, who is yellow.
    """

    def start(self, random):
        return {"columns": [""] * COLUMNS, "winner": None}

    def to_move(self, state):
        return sum(map(len, state["columns"])) % 2

    def legal_moves(self, state):
        return [str(x + 1) for x, discs in enumerate(state["columns"]) if len(discs) < ROWS]

    def play(self, state, move, random):
        player, columns, x = self.to_move(state), list(state["columns"]), int(move) - 1
        y, disc = len(columns[x]), "xo"[player]
        columns[x] += disc
        for right, up in (1, 0), (0, 1), (1, 1), (1, -1):
            steps = range(1 - IN_A_ROW, IN_A_ROW)
            if disc * IN_A_ROW in "".join(at(columns, x + n * right, y + n * up) for n in steps):
                return {"columns": columns, "winner": player}
        return {"columns": columns, "winner": None}

    def outcome(self, state):
        if state["winner"] is not None:
            return 1 - state["winner"]
        return None if self.legal_moves(state) else 0.5

    def text(self, state):
        rows = [[at(state["columns"], x, y) for x in range(COLUMNS)] for y in range(ROWS)]
        return "\n".join(map(" ".join, [*reversed(rows), map(str, range(1, COLUMNS + 1))]))

    def svg(self, state):
        colours = {"x": "crimson", "o": "gold", ".": "white"}
        discs = "".join(
            f'<circle cx="{x + 0.5}" cy="{ROWS - y - 0.5}" r="0.4" '
            f'fill="{colours[at(state["columns"], x, y)]}"/>'
            for x in range(COLUMNS)
            for y in range(ROWS)
        )
        board = f'<rect width="{COLUMNS}" height="{ROWS}" rx="0.2" fill="royalblue"/>'
        return f'<svg viewBox="0 0 {COLUMNS} {ROWS}">{board}{discs}</svg>'


def at(columns, x, y):
    return columns[x][y] if 0 <= x < COLUMNS and 0 <= y < len(columns[x]) else "."
