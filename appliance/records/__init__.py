"""The SQLite store and what keeps it safe."""
