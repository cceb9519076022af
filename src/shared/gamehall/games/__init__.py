"""Games that an instructor writes, or takes from OpenSpiel, with their one referee and checker.

Her code runs only in a process of its own, `rules_main`, together with the levels' search. So it
can neither hold up a bot's clock nor hang a command. `rules_process` is our side of that process.
"""
