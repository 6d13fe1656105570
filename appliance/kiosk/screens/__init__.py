"""Draws and speaks the views that the flow makes, and turns input into its events."""
