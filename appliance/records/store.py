"""The store: an append-only log of records in SQLite, the same at a kiosk and at the hub."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar
from uuid import uuid4

from appliance.errors import UserError
from appliance.records import clock, codes
from appliance.records.kinds import IMPERSONAL, KINDS, Audit, Merge, Origin, Tombstone, Visit
from appliance.records.storage import checkpoints, database, erasure, schema
from appliance.records.storage.connections import Connections
from appliance.records.storage.database import DATABASE, StoreDamaged, StoreFull
from appliance.records.storage.envelope import (
    FORMAT,
    HEADER_FIELDS,
    SELECT_ENVELOPES,
    Envelope,
    Record,
    encode,
    is_id,
)
from appliance.settings import Centre

T = TypeVar("T")
_Concerns = tuple[str | None, str | None, str | None]  # a person, a visit and a trial

_COLUMNS = ", ".join(HEADER_FIELDS)
_INSERT = f"INSERT INTO records ({_COLUMNS}, readable) VALUES ({'?, ' * len(HEADER_FIELDS)}?)"
_BATCH = 200


@dataclass
class ImportResult:
    """What happened to the envelopes of one import. All but `conflicts` count as delivered."""

    new: int = 0
    visits: int = 0  # among the new
    known: int = 0
    refused: int = 0  # their person was erased
    conflicts: list[str] = field(default_factory=list)  # ids that are stored with other content, which stays
    cloned: set[str] = field(default_factory=set)  # kiosks that used a sequence number twice; both are kept


class Store(Connections):
    """The records of one data folder. Open it with `Store.open`."""

    def __init__(self, folder: Path, now: Callable[[], datetime] = clock.system_time) -> None:
        super().__init__(folder)
        self._now = now

    @classmethod
    def open(
        cls, folder: Path, now: Callable[[], datetime] = clock.system_time, *, create: bool = True
    ) -> Self:
        """Open or create the store of a data folder. Raises `StoreDamaged` or `StoreTooNew`."""
        if not (create or database.has_store(folder)):
            raise UserError(f"{folder}: there are no records here: name the data folder with --data")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        store = cls(folder, now)
        try:
            with store.lock():
                store._with_reserve(store._prepare)
            store._apply_newly_readable_records()
            store.reapply_erasures()
        except BaseException as error:
            store.close()
            if isinstance(error, StoreDamaged):
                with store.lock():
                    if not database.in_use(folder / DATABASE):
                        database.set_aside(folder)
            raise
        return store

    def _prepare(self) -> None:
        """Create or check the database, migrate it, and give a new one its identity."""
        path = self.folder / DATABASE
        if not path.exists() or not path.stat().st_size:
            if database.has_copies(self.folder):
                raise StoreDamaged(self.folder, "the database is missing, empty or set aside")
            path.touch(mode=0o600)  # SQLite gives its log the same mode
        database.check_at_start(self.db.conn, self.folder)
        self.db.conn.execute("PRAGMA journal_mode=WAL")
        self._migrate(schema.migrations)
        if not self.query("SELECT 1 FROM identity"):
            self.query("INSERT INTO identity VALUES (?, ?, 0, 0, NULL)", [new_id(), codes.new_prefix()])

    def _apply_newly_readable_records(self) -> None:
        """Apply the records that arrived while this machine ran a release that could not read them."""
        kinds = list(KINDS.values())
        where = f"NOT readable AND format <= ? AND +kind IN ({placeholders(kinds)})"
        for position, envelope in self.envelopes(0, where, [FORMAT, *kinds]):
            content = envelope.read()
            if content is not None:
                self.commit(partial(self._mark_readable, position, envelope, content))

    def _mark_readable(self, position: int, envelope: Envelope, content: object) -> None:
        sql = "UPDATE records SET readable = 1 WHERE position = ? AND NOT readable RETURNING 1"
        if self.query(sql, [position]):
            self._apply(envelope, content)
            if isinstance(content, Merge | Tombstone):
                self._erase_duplicates_of_erased([envelope.person])

    # Identity and time

    @property
    def kiosk(self) -> str:
        """This store's id, which every record that it makes carries. A hub has one too."""
        return str(self.query("SELECT kiosk FROM identity")[0][0])

    @property
    def code_prefix(self) -> str:
        """The three digits with which the codes of people enrolled here begin."""
        return str(self.query("SELECT code_prefix FROM identity")[0][0])

    def set_code_prefix(self, prefix: str) -> None:
        """Change the prefix of new codes, when another kiosk drew the same. Existing codes stay valid."""
        if not (len(prefix) == 3 and prefix.isascii() and prefix.isdigit()):
            raise UserError(f"a code prefix has three digits, unlike {prefix!r}")
        self.query("UPDATE identity SET code_prefix = ?", [prefix])

    def renew_identity(self) -> None:
        """Give this store a new id and code prefix. Existing records keep the id that they have."""
        self.query("UPDATE identity SET kiosk = ?, code_prefix = ?", [new_id(), codes.new_prefix()])

    def now(self) -> datetime:
        """Return the time in the centre's zone, or in the computer's if that setting is mistyped."""
        return self._now().astimezone(Centre.load_what_is_valid(self.folder).zone)

    @property
    def trusted_time(self) -> datetime | None:
        """The last time at which this store made a record while its clock was plausible."""
        ((text,),) = self.query("SELECT trusted_at FROM identity")
        return datetime.fromisoformat(text) if text else None

    def lift_tick_to_clock(self) -> None:
        """Raise the logical clock to the time in milliseconds.

        Where two machines have not heard from each other, ticks alone put the busier one's record last, and
        this puts the later one last. However wrong the clock, a record still follows all that its maker saw.
        """
        self.query("UPDATE identity SET tick = max(tick, ?)", [int(self._now().timestamp() * 1000)])

    def video_path(self, person: str, trial: str) -> Path:
        """Return the path for a trial's video. It is in the person's folder, which erasure removes."""
        if not (is_id(person) and is_id(trial)):
            raise ValueError(f"not ids: {person!r}, {trial!r}")
        return self.folder / erasure.VIDEOS / person / f"{trial}.mp4"

    # Records

    def add(
        self,
        content: T,
        *,
        person: str | None = None,
        visit: str | None = None,
        about: str | None = None,
        origin: str = Origin.LIVE,
        blob: bytes = b"",
        id: str | None = None,
    ) -> Record[T]:
        """Store a new record and return it. `people`, `visits` and `audit` wrap this for each kind."""
        if (person is None) != isinstance(content, IMPERSONAL):
            raise ValueError(f"a {type(content).__name__} cannot have person={person}")
        id = id or new_id()

        def write() -> Record[T]:
            if KINDS[type(content)] not in erasure.KEPT_KINDS and self.is_erased(person):
                raise UserError("this person's records have been erased")
            envelope = self._make_envelope(content, id, Origin(origin), (person, visit, about), blob)
            position = self._insert(envelope, content)
            if isinstance(content, Merge | Tombstone):
                self._erase_duplicates_of_erased([envelope.person])
            return Record(*envelope.header, envelope.body, position)  # type: ignore[call-arg]

        return self.commit(write)

    def draft(self, content: Audit) -> Envelope:
        """Make an audit record without storing it. Pass it to `receive` once the event has happened."""
        return self.commit(
            lambda: self._make_envelope(content, new_id(), Origin.LIVE, (None, None, None), b"")
        )

    def _make_envelope(
        self, content: object, id: str, origin: Origin, concerns: _Concerns, blob: bytes
    ) -> Envelope:
        """Wrap content with this store's next numbers, the time and a hash. Call it in a transaction."""
        now = self._now().astimezone(UTC)
        trusted = self.trusted_time
        if origin == Origin.LIVE and not clock.reason_to_doubt(now, trusted):
            self.query("UPDATE identity SET trusted_at = ?", [max(now, trusted or now).isoformat()])
        self.query("UPDATE identity SET sequence = sequence + 1, tick = tick + 1")
        ((kiosk, sequence, tick),) = self.query("SELECT kiosk, sequence, tick FROM identity")
        made = (kiosk, sequence, tick, now.isoformat(timespec="seconds"), origin.value)
        kind = KINDS[type(content)]
        envelope = Envelope(id, kind, FORMAT, *made, *concerns, "", encode(content), blob).sealed()
        envelope.verify()
        return envelope

    def select(
        self, where: str, parameters: Sequence[object] = (), order: str = "tick, id"
    ) -> list[Record[Any]]:
        """Return the readable records that meet an SQL condition, in causal order by default.

        The condition may use the columns of `records`, and `body`.
        """
        source = "records JOIN bodies USING (position)"
        sql = f"SELECT {_COLUMNS}, body, position FROM {source} WHERE readable AND {where} ORDER BY {order}"
        return [Record(*row) for row in self.query(sql, parameters)]

    def find(self, kind: type[T], *, person: str | None = None, visit: str | None = None) -> list[Record[T]]:
        """Return the records of a kind, oldest first: all, one visit's, or one person's.

        A person's include those of their duplicates.
        """
        if visit is not None:
            return self.select("visit = ? AND +kind = ?", [visit, KINDS[kind]])
        if person is not None:
            group = self.same_person(person)
            return self.select(f"person IN ({placeholders(group)}) AND kind = ?", [*group, KINDS[kind]])
        return self.select("kind = ?", [KINDS[kind]])

    def latest(self, kind: type[T], count: int = 1, before: int = 2**62) -> list[Record[T]]:
        """Return the last `count` records of a kind to arrive before a position, newest first."""
        order = f"position DESC LIMIT {count:d}"
        return self.select("kind = ? AND position < ?", [KINDS[kind], before], order)

    def get(self, kind: type[T], id: str) -> Record[T] | None:
        """Return the record of this kind with this id, or None."""
        return next(iter(self.select("id = ? AND +kind = ?", [id, KINDS[kind]])), None)

    def same_person(self, person: str) -> list[str]:
        """Return this id and every id that was merged with it. The surviving id is first."""
        rows = self.query(
            """WITH RECURSIVE joined(id) AS (
                SELECT ? UNION SELECT survivor FROM merges, joined WHERE duplicate = id
                UNION SELECT duplicate FROM merges, joined WHERE survivor = id)
            SELECT id FROM joined ORDER BY EXISTS (SELECT 1 FROM merges WHERE duplicate = id), id""",
            [person],
        )
        return [id for (id,) in rows]

    def _insert(self, envelope: Envelope, content: object | None) -> int:
        execute = self.db.conn.execute
        position = execute(_INSERT, (*envelope.header, content is not None)).lastrowid
        assert position is not None
        execute("INSERT INTO bodies VALUES (?, ?)", (position, envelope.body))
        if envelope.blob:
            execute("INSERT INTO blobs VALUES (?, ?)", (position, envelope.blob))
        self._apply(envelope, content)
        return position

    def _apply(self, envelope: Envelope, content: object | None) -> None:
        """Update the tables `visits`, `merges` and `erased` for one new record."""
        execute = self.db.conn.execute
        if isinstance(content, Visit):
            identifiers = (envelope.id, envelope.person, envelope.kiosk, envelope.origin)
            execute(
                "INSERT INTO visits VALUES (?, ?, ?, ?, ?, ?)",
                (*identifiers, str(content.day), content.volunteer),
            )
        elif isinstance(content, Merge):
            execute("INSERT OR IGNORE INTO merges VALUES (?, ?)", (envelope.person, content.into))
        elif isinstance(content, Tombstone) and envelope.person and not self.is_erased(envelope.person):
            execute("INSERT INTO erased (id) VALUES (?)", (envelope.person,))
            erasure.erase_rows(self.db.conn, envelope.person)
            self._after_commit(self.finish_erasures)

    # Envelopes, for sync

    @property
    def position(self) -> int:
        """The position of the last record to arrive. None is used twice, even after a restore."""
        return int(self.query("SELECT coalesce(max(position), 0) FROM records")[0][0])

    def envelopes(
        self, after: int = 0, where: str = "1", parameters: Sequence[object] = ()
    ) -> Iterator[tuple[int, Envelope]]:
        """Yield (position, envelope) for the records after a position, in order of arrival.

        Unreadable kinds are included, and `where` is an SQL condition. Each batch is read in a short
        transaction of its own.
        """
        sql = f"{SELECT_ENVELOPES} WHERE position > ? AND ({where}) ORDER BY position LIMIT {_BATCH}"
        while True:
            rows = self.query(sql, [after, *parameters])
            if not rows:
                return
            for position, *row in rows:
                yield position, Envelope(*row)
            after = rows[-1][0]

    def receive(self, envelopes: Iterable[Envelope]) -> ImportResult:
        """Import envelopes in one transaction. They may come in any order and any number of times.

        One malformed or damaged envelope raises `BadRecord` and undoes the whole import.
        """
        result = ImportResult()
        tick = 0
        merged_or_erased = []
        with self.transaction():
            execute = self.db.conn.execute
            for envelope in envelopes:
                envelope.verify()
                tick = max(tick, envelope.tick)
                stored = execute("SELECT hash FROM records WHERE id = ?", [envelope.id]).fetchone()
                if stored:
                    if stored[0] == envelope.hash:
                        result.known += 1
                    else:
                        result.conflicts.append(envelope.id)
                elif envelope.kind not in erasure.KEPT_KINDS and self.is_erased(envelope.person):
                    result.refused += 1
                else:
                    number = (envelope.kiosk, envelope.sequence)
                    if execute("SELECT 1 FROM records WHERE kiosk = ? AND sequence = ?", number).fetchone():
                        result.cloned.add(envelope.kiosk)
                    self._insert(envelope, envelope.read())
                    result.new += 1
                    result.visits += envelope.kind == KINDS[Visit]
                    if envelope.kind in erasure.KEPT_KINDS:
                        merged_or_erased.append(envelope.person)
            execute("UPDATE identity SET tick = max(tick, ?)", [tick])
            self._erase_duplicates_of_erased(merged_or_erased)
        return result

    # Erasure

    def is_erased(self, person: str | None) -> bool:
        return self.db.conn.execute("SELECT 1 FROM erased WHERE id = ?", [person]).fetchone() is not None

    def erased_people(self) -> list[str]:
        return [id for (id,) in self.query("SELECT id FROM erased")]

    def _erase_duplicates_of_erased(self, people: Iterable[str | None]) -> None:
        """Add a tombstone for each id that is merged with an erased one, so that every kiosk erases it."""
        for person in filter(None, people):
            group = self.same_person(person)
            living = [id for id in group if not self.is_erased(id)]
            if 0 < len(living) < len(group):
                self.add(Tombstone(), person=living[0])  # which follows the merges to the rest

    @property
    def erasure_pending(self) -> bool:
        """True if traces of an erased person may remain, because a file was in use or the disk full."""
        return bool(self.query("SELECT 1 FROM erased WHERE NOT swept LIMIT 1"))

    def finish_erasures(self) -> None:
        """Remove erased people from files, backups and SQLite's log. Each start and backup retries it."""
        people = [id for (id,) in self.query("SELECT id FROM erased WHERE NOT swept")]

        def attempt() -> None:
            erasure.sweep(self.folder, people)
            if checkpoints.empty_log(self.db.conn, self.folder):
                with self.transaction():
                    self.db.conn.executemany(
                        "UPDATE erased SET swept = 1 WHERE id = ?", [[id] for id in people]
                    )

        if people:
            with suppress(StoreFull, OSError):
                self._with_reserve(attempt)

    def reapply_erasures(self) -> None:
        """Erase everyone in the erasure ledger whom this database still holds.

        This finishes an erasure that was interrupted, and repeats those made since a restored backup was
        taken.
        """
        forgotten = erasure.read_ledger(self.folder) - set(self.erased_people())
        if forgotten:
            with self.transaction():
                for person in sorted(forgotten):
                    if not self.is_erased(person):
                        self.add(Tombstone(), person=person)
        self.finish_erasures()


def new_id() -> str:
    return str(uuid4())


def in_batches(envelopes: Iterable[Envelope], size: int) -> Iterator[list[Envelope]]:
    """Yield lists of up to `size` envelopes, so that each can be imported in a short transaction."""
    remaining = iter(envelopes)
    while True:
        batch = list(islice(remaining, size))
        if not batch:
            return
        yield batch


def placeholders(values: Collection[object]) -> str:
    """Return an SQL placeholder for each value, such as "?, ?, ?"."""
    return ", ".join("?" * len(values))
