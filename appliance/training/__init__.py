"""Fitting, exporting and validating model packages."""
