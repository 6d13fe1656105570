"""Moving records between kiosks and the hub."""
