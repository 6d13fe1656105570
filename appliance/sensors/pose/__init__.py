"""Joints from pictures: a pose model finds them in colour, and depth lifts them to metres."""
