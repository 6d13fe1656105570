"""Healthy references and cohorts as people read them, and the stored visits that they are made from."""
