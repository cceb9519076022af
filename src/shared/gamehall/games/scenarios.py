"""What a bot is checked for, with the usual cause of each failure. The quick ones come first."""

from gamehall.check.scoresheet import Scenario

SCENARIOS = {
    "starts": Scenario(
        "It builds, starts and reads its input",
        "it must read its standard input, one line for each of its moves",
    ),
    "flushes": Scenario(
        "It answers with a whole line, and flushes it",
        "the answer waits in a buffer. Flush after each one: print(move, flush=True) in Python, "
        "std::endl in C++, fflush(stdout) in C, flush() on a writer in Java. The same happens "
        "to a bot that reads all of its input before it answers",
        needs="starts",
    ),
    "only-moves": Scenario(
        "It writes only moves to its standard output",
        "a debug print or a prompt. Write those to standard error: print(..., file=sys.stderr) "
        "in Python, std::cerr in C++, System.err in Java, console.error in JavaScript",
        needs="flushes",
    ),
    "keeps-running": Scenario(
        "It goes on until its input ends",
        "one process plays a whole match, so read and answer in a loop. If it crashed, the end of "
        "its output says where",
        needs="flushes",
    ),
    "legal-moves": Scenario(
        "Its moves are legal",
        'answer with one of the strings in "legal", exactly as it is written there',
        needs="flushes",
    ),
    "in-time": Scenario(
        "It answers in time",
        'a search has a fixed depth, or a loop does not end; stop within "seconds"',
        needs="flushes",
    ),
    "moving-again": Scenario(
        "It can move twice in a row",
        "the bot takes it that the players alternate, or writes several moves for one line. "
        'Answer each line with one move, and take the position from "view"',
        needs="legal-moves",
    ),
    "exits": Scenario(
        "It exits at the end of its input",
        "when the match is over, a read returns nothing (or null, or raises EOFError). "
        "Leave the loop then",
        needs="flushes",
    ),
    "either-side": Scenario(
        "It plays as player 1 too",
        'the bot takes it that it is player 0; "you" says which player it is',
        needs="legal-moves",
    ),
    "fresh-round": Scenario(
        "Each round begins afresh",
        'the bot keeps something from the last round, such as its board or its side. When "round" '
        "changes, forget all that",
        needs="either-side",
    ),
    "openings": Scenario(
        "It takes up the referee's opening moves",
        "a round may begin with moves that the referee has made for both players. Take the "
        'position from "view", or play through all of "history"',
        needs="either-side",
    ),
}
