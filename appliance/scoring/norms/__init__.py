"""Z-scores against healthy people, real change and recovery, after Scott et al. (2023)."""
