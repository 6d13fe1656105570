import json
import logging
from zipfile import ZipFile

import pytest

from appliance.records.audit import report_fault
from appliance.records.codes import format_code
from appliance.records.store import Store
from appliance.upkeep.logbook import logbook
from tests.records.making import enrol


def bundle(site, wmft):
    assert wmft("support").status == 0
    (path,) = site.stick.iterdir()
    with ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_the_bundle_tells_of_faults_and_not_of_people(site, wmft):
    with Store.open(site.folder) as store:
        person = enrol(store)
        report_fault(store, "video", f"videos/{person.id}/a.mp4 and wmft-{person.code}.zip: no room")
        report_fault(store, "printer", f"no slip for {format_code(person.code)}")
    with pytest.raises(ValueError), logbook(site.folder, "kiosk"):
        logging.getLogger("appliance.kiosk").error("could not save %s", "a-private-note")
        raise ValueError("a-private-note")
    files = bundle(site, wmft)
    for secret in (person.id, person.code, format_code(person.code), "a-private-note"):
        assert secret not in "".join(files.values())
    assert "no room" in files["faults.txt"]
    assert "could not save" in files["logs/kiosk.log"] and "ValueError" in files["logs/kiosk.log"]
    assert "numpy" in json.loads(files["versions.json"])["packages"]
    assert {"store", "model"} <= {json.loads(line)["check"] for line in files["doctor.jsonl"].splitlines()}


def test_a_damaged_store_still_gives_a_bundle(site, wmft):
    (site.folder / "records.sqlite").write_bytes(b"not a database" * 1000)
    assert "damaged" in bundle(site, wmft)["faults.txt"]
