"""The `wmft` command: wiring only."""
