"""Where the shipped model and reference are."""

from pathlib import Path

# A wheel holds models/ inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"
