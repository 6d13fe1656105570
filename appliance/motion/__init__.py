"""From skeleton frames to the measures of one movement."""
