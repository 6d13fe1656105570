"""Checks of every part of a kiosk, each failure with its remedy."""
