"""The hub's end of the link to one kiosk: what that kiosk may send, and what it is sent."""

from appliance.records.store import ImportResult, Store
from appliance.sync.exchange import releases, videos
from appliance.sync.exchange.link import SyncLink
from appliance.sync.exchange.queries import RecordFilter, records_about
from appliance.sync.hub import queries
from appliance.sync.hub.queries import KioskEntry
from appliance.sync.wire import rating_signatures
from appliance.sync.wire.keys import Keys, Peer
from appliance.sync.wire.messages import HubNotice, KioskReport, Message, PairingState
from appliance.sync.wire.packets import PacketRefused

# Every record lifts the hub's logical clock to its own, so one absurd value would use the clock up.
_MAX_TICK_JUMP = 2**48


def report_in(message: Message) -> KioskReport:
    """Return the kiosk's report in a message. A message without one is refused."""
    if message.report is None:
        raise PacketRefused("not from a kiosk")
    return message.report


class LinkToKiosk(SyncLink):
    """Sends one kiosk its people's records and the releases, and checks what it sends."""

    def __init__(self, store: Store, keys: Keys, kiosk: KioskEntry) -> None:
        super().__init__(store, keys, Peer(kiosk.id, kiosk.report.recipient))
        self.sends_payload = kiosk.standing == PairingState.PAIRED

    def _trusted_signers(self) -> list[str]:
        """Return the hubs whose signed ratings are accepted: this one, and those that it replaces."""
        return [self.keys.peer.fingerprint, *queries.predecessors(self.store)]

    def queue_new_items(self) -> None:
        """Also queue what is known of the kiosk's people under their other ids, such as an alarm."""
        with self.store.transaction():
            super().queue_new_items()
            for person in queries.add_duplicates(self.store, self.peer.fingerprint):
                self._queue_records(records_about(person))

    def _queue_records(self, records: RecordFilter) -> None:
        self.ledger.queue_records(queries.meant_for_kiosk(self.store, self.peer.fingerprint, records))

    def _queue_files(self, after: int) -> None:
        releases.queue(self.ledger)

    def _add_metadata(self, message: Message) -> None:
        kiosks = queries.paired_or_revoked_kiosks(self.store)
        (index,) = [index for index, kiosk in enumerate(kiosks) if kiosk.id == self.peer.fingerprint]
        change = _prefix_change([kiosk.report.code_prefix for kiosk in kiosks], index)
        message.notice = HubNotice(
            standing=kiosks[index].standing,
            cloned=kiosks[index].cloned,
            prefix_change=change,
            sealers=self._trusted_signers(),
        )
        rating_signatures.sign_ratings(message, self.keys)

    def _validate(self, message: Message) -> None:
        report_in(message)
        if message.releases:
            raise PacketRefused("it holds a model or a reference, which only the hub may give")
        rating_signatures.drop_unsigned(message, self._trusted_signers())
        tick = queries.logical_clock(self.store)
        if any(record.tick > tick + _MAX_TICK_JUMP for record in message.records):
            raise PacketRefused("it holds a record whose place in the order of events is impossible")
        for video in message.videos:
            videos.check_part(video)
        # A person is a kiosk's own once it has sent a record of theirs. Nobody can guess a person's id.
        for person in {record.person for record in message.records if record.person}:
            if queries.add_person(self.store, self.peer.fingerprint, person):
                self._queue_records(records_about(person))

    def _apply(self, message: Message, imported: ImportResult, is_latest: bool) -> None:
        if is_latest:
            queries.save_report(self.store, self.peer.fingerprint, report_in(message))
        for origin in imported.cloned:
            queries.flag_if_cloned(self.store, origin)
        for video in message.videos:
            videos.save_part(self.store, video)


def _prefix_change(prefixes: list[str], index: int) -> tuple[str, str] | None:
    """Return a kiosk's prefix for people's codes and a free one, if an earlier kiosk has the same."""
    if prefixes[index] not in prefixes[:index]:
        return None
    free = [prefix for prefix in map(str, range(100, 1000)) if prefix not in prefixes]
    return (prefixes[index], free[index % len(free)]) if free else None
