"""The models that a data folder has used, and which of them is current."""

import json
from pathlib import Path

from appliance.errors import UserError
from appliance.folder import write_atomically
from appliance.protocol.tasks import TASKS
from appliance.scoring.package import DESCRIPTION, Model, load_model
from appliance.scoring.shipped import SHIPPED
from appliance.tables import read_bytes

_HISTORY = "history.json"


def check_destination(folder: Path) -> None:
    """Refuse early a place that is no folder, or holds a package that scores are named after."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder}: not a folder")
    if folder.resolve() == SHIPPED.resolve() or (folder.parent / _HISTORY).exists():
        raise UserError(f"{folder}: holds a model that is in use; choose another folder")


def save_model(model: Model, folder: Path) -> None:
    """Write a package, and remove the nets of one that it replaces."""
    files = model.files()
    replacing = (folder / DESCRIPTION).exists()
    for name, content in files.items():
        write_atomically(folder / name, content)
    for path in folder.glob("net[0-9][0-9].tflite"):
        if replacing and path.name not in files:
            path.unlink()


class ModelShelf:
    """Packages stay in `models/<name>/`. `history.json` lists those put to use, the current one last."""

    def __init__(self, data_folder: Path) -> None:
        self._folder = data_folder / "models"
        self._history = self._folder / _HISTORY

    def history(self) -> list[str]:
        if not self._history.exists():
            return []
        try:
            return [Path(name).name for name in json.loads(read_bytes(self._history))]
        except (ValueError, TypeError) as error:
            raise UserError(f"{self._history}: damaged; remove it to go back to the shipped model") from error

    def current_folder(self) -> Path:
        history = self.history()
        return self._folder / history[-1] if history else SHIPPED

    def current(self) -> Model:
        """The model that was installed last, or else the shipped one."""
        return load_model(self.current_folder())

    def install(self, package: Path) -> Model:
        """Check a package, copy it to the shelf and make it current. A bad one changes nothing."""
        return self.adopt(load_model(package))

    def adopt(self, model: Model) -> Model:
        if missing := sorted(set(TASKS) - model.tasks):
            raise UserError(
                f"the model {model.name} lacks task(s) {', '.join(map(str, missing))}; a kiosk needs all"
            )
        if not model.method.isidentifier():
            raise UserError(f"the model's method {model.method!r} is not a plain word")
        history = self.history()
        save_model(model, self._folder / model.name)
        if history[-1:] != [model.name]:
            self._write([*history, model.name])
        return model

    def roll_back(self) -> Model:
        """Go back to the model before the current one, in the end to the shipped one."""
        if not (history := self.history()):
            raise UserError("the shipped model is in use; there is nothing to roll back")
        self._write(history[:-1])
        return self.current()

    def _write(self, history: list[str]) -> None:
        write_atomically(self._history, json.dumps(history).encode())
