"""A Kutyaszorító bot. Improve choose_turn; the rest talks to the server."""

import json
import os
import random
import socket
import traceback


def choose_turn(board):
    """IMPROVE THIS FUNCTION. It returns a step and an exclusion, each a cell (row, column)."""
    step = random.choice(board.free_neighbours(board.me))
    # After the step, the cell just left is free, and the one stepped on is not.
    cells = [cell for cell in board.free_cells() if cell != step] + [board.me]
    return step, random.choice(cells)


class Board:
    def __init__(self, size, me, opponent):
        self.size = size
        self.me = me
        self.opponent = opponent
        self.excluded = set()

    def is_free(self, cell):
        on_board = 0 <= cell[0] < self.size and 0 <= cell[1] < self.size
        return on_board and cell not in self.excluded and cell not in (self.me, self.opponent)

    def free_cells(self):
        cells = [(row, column) for row in range(self.size) for column in range(self.size)]
        return [cell for cell in cells if self.is_free(cell)]

    def free_neighbours(self, cell):
        around = [(cell[0] + down, cell[1] + right) for down in (-1, 0, 1) for right in (-1, 0, 1)]
        return [near for near in around if near != cell and self.is_free(near)]


def messages(server):
    """Messages end without a newline, and one read may bring half of one, or two."""
    text = ""
    while data := server.recv(4096):
        text += data.decode()
        while True:
            text = text.lstrip()
            try:
                message, end = json.JSONDecoder().raw_decode(text)
            except json.JSONDecodeError:
                break  # The rest has not arrived yet.
            text = text[end:]
            yield message


def answer_move(board, message):
    if message["move"] is not None:  # It is None when this bot opens the round.
        board.opponent = tuple(message["move"])
        board.excluded.add(tuple(message["exclude"]))
    try:
        step, exclusion = choose_turn(board)
    except Exception as error:  # That loses the round, but not the whole match.
        traceback.print_exc()
        return {"client_error": True, "msg": repr(error)[:60]}
    board.me = tuple(step)
    board.excluded.add(tuple(exclusion))
    return {"move": step, "exclude": exclusion}


def play(server):
    def send(answer):
        server.sendall(json.dumps(answer).encode())

    for message in messages(server):
        if message["cmd"] == "init":
            size = message["K"]
            send({"status": "OK"})
        elif message["cmd"] == "start":
            board = Board(size, tuple(message["coords"]), tuple(message["op_coords"]))
            send({"status": "OK"})
        elif message["cmd"] == "move":
            send(answer_move(board, message))
        else:  # An error or the end. Neither gets an answer.
            print(message, flush=True)
            if message["cmd"] == "over":
                return


if __name__ == "__main__":
    host = os.environ.get("ARENA_HOST", "localhost")
    port = int(os.environ.get("ARENA_PORT", "10000"))
    try:
        connection = socket.create_connection((host, port))
    except OSError:
        raise SystemExit(f"No server at {host}:{port}. Start one with: arena serve") from None
    with connection:
        play(connection)
