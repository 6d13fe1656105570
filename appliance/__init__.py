"""A kiosk that gives the Wolf Motor Function Test and scores it."""
