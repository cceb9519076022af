"""All that depends on no game's rules. It is not a public interface."""
