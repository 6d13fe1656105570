"""Renders the instruction videos and their stills from the simulator's choreography."""
