"""A state of the kiosk. Each method returns the next state, or the same one to stay."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from appliance.kiosk.views import Choice, View


class Stage(ABC):
    """The kiosk moves the focus, adds "hear again" to a view that speaks, and calls these."""

    preselected = True  # whether the first button starts with the focus

    @abstractmethod
    def view(self) -> View: ...

    def choose(self, choice: Choice) -> "Stage":
        """One of the view's buttons was chosen, by whatever means."""
        return self

    def advance(self, now_s: float) -> "Stage":
        """Time has passed, and frames may have come."""
        return self

    def type(self, text: str) -> "Stage":
        return self

    def erase(self) -> "Stage":
        return self

    def submit(self) -> "Stage | None":
        """Enter was pressed. None means that nothing was typed, so the key chooses what has the focus."""
        return None


Then = Callable[[], Stage]
# Given the way home, the first stage of the staff's screens. They lock themselves when idle.
StaffArea = Callable[[Then], Stage]
