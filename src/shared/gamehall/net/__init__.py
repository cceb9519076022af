"""TCP: listening, admitting and talking to clients."""
