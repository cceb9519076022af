"""Playing on a server, ours or anybody else's."""
