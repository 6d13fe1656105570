"""From measures to scores: the FAS, healthy references and change."""
