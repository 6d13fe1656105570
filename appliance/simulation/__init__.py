"""Simulated people as a Kinect would see them."""
