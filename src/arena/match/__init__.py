"""One match between two bots. Servers, tournaments and the checker all play it here."""
