"""What both games use. It knows neither of them, and is not a public interface."""
