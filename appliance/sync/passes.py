"""A pass shows the hub that a request comes from one of its paired kiosks.

It is the kiosk's public key and its signature over the hub's fingerprint. It does not expire, so it travels
only inside pinned TLS and opens only the hub's updates, which hold nothing about anyone.
"""

from appliance.sync.keys import Keys, fingerprint_of, is_signed

HEADER = "X-WMFT-Pass"
_PURPOSE = b"wmft pass\n"
_KEY_BYTES = 32


def write_pass(keys: Keys, hub: str) -> str:
    return (keys.public_key + keys.signing.sign(_PURPOSE + hub.encode())).hex()


def holder_of(text: str, hub: str) -> str | None:
    """The fingerprint of the kiosk that wrote a pass for this hub; None if it is no such pass."""
    try:
        content = bytes.fromhex(text)
    except ValueError:
        return None
    key, signature = content[:_KEY_BYTES], content[_KEY_BYTES:]
    return fingerprint_of(key) if is_signed(_PURPOSE + hub.encode(), signature, key) else None
