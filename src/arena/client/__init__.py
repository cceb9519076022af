"""The bot's side: the API, the relay and the terminal client."""
