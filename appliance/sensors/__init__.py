"""One interface over every source of skeletons."""
