"""`poker check --client`: playing the server's part, with chosen deals."""
