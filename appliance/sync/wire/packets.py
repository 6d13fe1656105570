"""The signed and encrypted packet: the one unit that travels, by stick or network, in either direction.

A packet is a header, a body that age has encrypted, and an Ed25519 signature over both. So its sender is
known, and any damage is found, before a byte of it is decrypted or unpacked. Stored names and messages for
users call a packet a "piece".

All numbers are big-endian. The header is `_HEADER`. The body, once decrypted, holds the sender's key (32
bytes), `_COUNTS`, each attachment's size (4 bytes), the index as zlib-packed JSON, and the attachments: one
for each record, video part and release, in that order. The last 64 bytes sign `_PURPOSE` and the SHA-256 of
all before them.
"""

import hashlib
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

import pyrage
from pyrage import x25519

from appliance.errors import UserError
from appliance.sync.wire.keys import Keys, Peer, fingerprint_of, is_signed

FORMAT = 1
PACKET_LIMIT_BYTES = 16_000_000  # as sent, and again once unpacked
REQUEST_LIMIT_BYTES = 32_000  # for a packet from a machine that is not paired, which can only ask to be
SUFFIX = ".wmft"

_MAGIC = b"WMFTSYNC"
_HEADER = struct.Struct(">8sH32s19s16sI")  # magic, format, sender's key, addressee, id, size of the packet
_COUNTS = struct.Struct(">II")  # the packed index's size, the number of attachments
_SIGNATURE_BYTES = 64
_PURPOSE = b"wmft piece\n"
HEADER_BYTES = _HEADER.size


class PacketRefused(UserError):
    """A packet was refused. Nothing of it is stored and no receipt is given for it."""


class PacketDamaged(PacketRefused):
    """A packet's bytes are not those that were written."""


class SenderNotAllowed(PacketRefused):
    """The sender may not send to this machine."""


@dataclass(frozen=True)
class PacketHeader:
    """The unencrypted start of a packet, which can be read without the addressee's key."""

    sender_key: bytes
    addressee: str
    id: str
    size_bytes: int

    @classmethod
    def of(cls, packet: bytes) -> Self:
        """Parse the header at the start of a packet. Do not trust it until `verify` has passed."""
        if not _MAGIC.startswith(packet[: len(_MAGIC)]):
            raise PacketDamaged("damaged, or not a piece of a WMFT bundle")
        if len(packet) < HEADER_BYTES:
            raise PacketDamaged("cut short")
        _, version, sender_key, addressee, packet_id, size_bytes = _HEADER.unpack_from(packet)
        if version > FORMAT:
            raise PacketRefused(
                f"written in the newer format {version}, and this release reads {FORMAT}; update it"
            )
        if size_bytes > PACKET_LIMIT_BYTES:
            raise PacketDamaged(
                f"damaged, or larger than the {PACKET_LIMIT_BYTES // 10**6} MB that a piece may be"
            )
        return cls(sender_key, addressee.decode("ascii", "replace"), packet_id.hex(), size_bytes)

    @property
    def sender(self) -> str:
        return fingerprint_of(self.sender_key)


def encrypt_and_sign(
    keys: Keys, addressee: Peer, packet_id: str, index: bytes, attachments: Sequence[bytes]
) -> bytes:
    """Build a packet that is encrypted to the addressee and signed with `keys`.

    Only the index is compressed: skeletons and videos are compressed already.
    """
    packed = zlib.compress(index, 1)
    sizes = struct.pack(f">{len(attachments)}I", *map(len, attachments))
    # The sender's key is repeated inside, so that nobody else can sign the same secret as their own.
    head = keys.public_key + _COUNTS.pack(len(packed), len(attachments))
    payload = b"".join([head, sizes, packed, *attachments])
    secret: bytes = pyrage.encrypt(payload, [x25519.Recipient.from_str(addressee.recipient)])
    size_bytes = HEADER_BYTES + len(secret) + _SIGNATURE_BYTES
    to = addressee.fingerprint.encode()
    header = _HEADER.pack(_MAGIC, FORMAT, keys.public_key, to, bytes.fromhex(packet_id), size_bytes)
    return b"".join([header, secret, keys.signing.sign(_signed_text(header, secret))])


def verify(packet: bytes) -> PacketHeader:
    """Check that a packet is complete and signed by the key that it names, and return its header."""
    header = PacketHeader.of(packet)
    if len(packet) < header.size_bytes:
        raise PacketDamaged(f"cut short, at {len(packet):,} of {header.size_bytes:,} bytes")
    text = _signed_text(memoryview(packet)[:-_SIGNATURE_BYTES])
    if not is_signed(text, packet[-_SIGNATURE_BYTES:], header.sender_key):
        raise PacketDamaged("damaged or altered: its signature does not match")
    return header


def decrypt(keys: Keys, packet: bytes, limit_bytes: int = PACKET_LIMIT_BYTES) -> tuple[bytes, list[bytes]]:
    """Decrypt a packet that `verify` has passed, and return its index and attachments."""
    sender_key = PacketHeader.of(packet).sender_key
    try:
        payload: bytes = pyrage.decrypt(packet[HEADER_BYTES:-_SIGNATURE_BYTES], [keys.age])
        if not payload.startswith(sender_key):
            raise SenderNotAllowed("signed by another machine than the one that wrote it")
        packed_bytes, count = _COUNTS.unpack_from(payload, len(sender_key))
        sizes_at = len(sender_key) + _COUNTS.size
        sizes = struct.unpack_from(f">{count}I", payload, sizes_at)
        edges = list(accumulate([sizes_at + 4 * count, packed_bytes, *sizes]))
        if edges[-1] != len(payload):
            raise PacketRefused("its parts do not add up to its size")
        packed, *attachments = (payload[start:end] for start, end in pairwise(edges))
        unpacker = zlib.decompressobj()
        index = unpacker.decompress(packed, max(1, limit_bytes - sum(sizes)))
    except (pyrage.DecryptError, struct.error, zlib.error) as error:
        raise PacketRefused(f"cannot be opened: {error}") from error
    if not unpacker.eof:
        raise PacketRefused(f"unpacks to more than the limit of {limit_bytes:,} bytes")
    return index, attachments


def _signed_text(*parts: bytes | memoryview) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return _PURPOSE + digest.digest()
