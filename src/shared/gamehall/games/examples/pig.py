from gamehall import Game

GOAL = 30


class Pig(Game):
    """In your turn you `roll` a die as often as you dare, and the pips go into the pot.

    - A 1 empties the pot, and ends your turn.
    - If you `hold`, the pot is added to your score, and your turn ends.

    The first to have 30 points wins. The `view` has both `scores`, the `pot`, the last `die`, and
    the `player` whose turn it is.
    """

    def start(self, random):
        return {"scores": [0, 0], "pot": 0, "die": None, "player": 0}

    def to_move(self, state):
        return state["player"]

    def legal_moves(self, state):
        return ["roll", "hold"] if state["pot"] else ["roll"]

    def play(self, state, move, random):
        # A state is never changed. `state | {...}` makes a new one with other values.
        player = state["player"]
        if move == "hold":
            scores = list(state["scores"])
            scores[player] += state["pot"]
            return state | {"scores": scores, "pot": 0, "player": 1 - player}
        die = random.randint(1, 6)  # All chance comes from this argument.
        if die == 1:
            return state | {"die": die, "pot": 0, "player": 1 - player}
        return state | {"die": die, "pot": state["pot"] + die}

    def outcome(self, state):
        # This is player 0's score: 1, 0.5 or 0. It is None while the round goes on.
        first, second = state["scores"]
        if max(first, second) < GOAL:
            return None
        return 1 if first > second else 0

    def text(self, state):
        first, second = state["scores"]
        return f"Scores {first} : {second}\nPot    {state['pot']}\nDie    {state['die'] or '-'}"
