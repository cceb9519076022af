"""Running bots as processes: sandboxes, ports, cores and limits. `launcher` is the way in."""
