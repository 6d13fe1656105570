"""`wmft kiosk`."""

import os
import time
from contextlib import closing

import typer

from appliance.cli.options import Data, data_folder
from appliance.errors import UserError

app = typer.Typer()


@app.command()
def kiosk(data: Data = None) -> None:
    """Run the fullscreen kiosk on the real sensor. Ctrl+Q ends it."""
    from appliance.sensors.configured import open_feed
    from appliance.sensors.interface import SensorError

    folder = data_folder(data)
    try:
        feed = open_feed(folder)
    except SensorError as error:
        raise UserError(f"there is no real sensor to use: {error} (`wmft demo` needs none)") from error
    with closing(feed):
        # The capture process starts while these are imported.
        from appliance.kiosk.assembly import open_kiosk
        from appliance.kiosk.screens.controls import Pad
        from appliance.kiosk.screens.media import Media
        from appliance.kiosk.screens.window import Window, has_display, tell_staff

        if not has_display() and "SDL_VIDEODRIVER" not in os.environ:
            raise UserError("there is no display to show the kiosk on")
        media = Media(folder)
        try:
            pad = Pad.load(folder)
            flow = open_kiosk(folder, feed, pacing=media.pacing)
        except UserError as error:
            tell_staff(str(error), media)
            raise
        with closing(flow), closing(Window(media, pad, flow.report_fault, fullscreen=True)) as window:
            window.run(lambda events: flow.step(time.perf_counter(), feed.poll(), events))
