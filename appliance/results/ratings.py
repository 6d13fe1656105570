"""Works out which of the therapists' ratings of one task decides its result.

Each therapist's first rating is blind, unless they have read a colleague's. Blind ratings that differ are
disputed, and the first of them is shown, until somebody who has seen them all confirms one. A rating that is
not blind is such a confirmation, or a correction.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from appliance.records.kinds import BedsideRating, Rating
from appliance.records.storage.envelope import Record


@dataclass(frozen=True)
class Ratings:
    """All the therapists' ratings of one task, and which of them still stand."""

    records: Sequence[Record[Rating]] = ()  # oldest first, with later comments
    standing: Sequence[Record[Rating]] = ()  # the ratings that nobody has overruled

    @classmethod
    def of(cls, records: Sequence[Record[Rating]]) -> "Ratings":
        """Build it from a task's ratings, oldest first. One that is not blind overrules all before it.

        A kiosk can never overrule a rating that was made at the hub.
        """
        standing: list[Record[Rating]] = []
        for record in records:
            rated_at_hub = any(not isinstance(each.content, BedsideRating) for each in standing)
            if record.content.comment_only or (rated_at_hub and isinstance(record.content, BedsideRating)):
                continue
            standing = [*standing, record] if record.content.blind else [record]
        return cls(records, standing)

    @property
    def current(self) -> Rating | None:
        """The rating that decides the task's result; None if there is none."""
        return self.standing[0].content if self.standing else None

    @property
    def disputed(self) -> bool:
        """True if the ratings that stand give different scores."""
        return len({record.content.fas for record in self.standing}) > 1

    @property
    def settled(self) -> bool:
        """True if the task has a rating and nobody disputes it."""
        return bool(self.standing) and not self.disputed

    @property
    def blind(self) -> list[Rating]:
        """The ratings that were given at the hub before the kiosk's estimate was shown."""
        given = (record.content for record in self.records)
        return [rating for rating in given if rating.blind and not isinstance(rating, BedsideRating)]

    @property
    def bedside(self) -> Rating | None:
        """The blind rating of the therapist who ran the visit; None if there is none."""
        given = (record.content for record in self.records)
        return next((rating for rating in given if rating.blind and isinstance(rating, BedsideRating)), None)

    @property
    def comments(self) -> list[Record[Rating]]:
        """The ratings that have a note and are not overruled. A note lapses with the FAS beside it."""
        return [record for record in self.records if record.content.note and not self.overruled(record)]

    def overruled(self, record: Record[Rating]) -> bool:
        """True if no rating that stands has this record's FAS."""
        return all(record.content.fas != other.content.fas for other in self.standing)

    def latest_by(self, rater: str) -> Rating | None:
        """Return a therapist's own latest rating; None if they have yet to rate the task."""
        own = (each.content for each in reversed(self.records) if each.content.rater == rater)
        return next((rating for rating in own if not rating.comment_only), None)


UNRATED = Ratings()
