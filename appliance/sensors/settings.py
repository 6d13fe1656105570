"""The `[sensor]` and `[video]` tables of the settings file."""

from enum import StrEnum

from pydantic import Field

from appliance.settings import Section


class Device(StrEnum):
    KINECT = "kinect"  # Microsoft's runtime on Windows, libfreenect2 elsewhere
    CAMERA = "camera"


class SensorSettings(Section):
    section = "sensor"
    device: Device = Device.KINECT
    camera: str | None = None  # /dev/video0 if absent; on Windows, the name in Device Manager
    camera_mirrors: bool = False  # a webcam that flips its own picture would swap the arms
    camera_view_deg: float = Field(70.0, ge=30, le=130)  # across the picture's longer side


class VideoSettings(Section):
    section = "video"
    quota_gb: float = Field(20.0, ge=0)
