"""Live perception: what the skeleton frames say, as they arrive."""
