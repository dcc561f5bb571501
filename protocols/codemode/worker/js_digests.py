"""The worker's half of `crypto.subtle.digest`."""

import base64
import hashlib
import json

_ALGORITHMS = {
    b"SHA-1": hashlib.sha1,
    b"SHA-256": hashlib.sha256,
    b"SHA-384": hashlib.sha384,
    b"SHA-512": hashlib.sha512,
}


class Digests:
    """The hashes that a program is waiting for, by its own numbers for them."""

    def __init__(self) -> None:
        self.pending: dict[int, hashlib._Hash] = {}

    def add(self, text: bytes) -> None:
        """Take a number, an algorithm and the next piece of that hash's data, in base64."""
        number, algorithm, piece = text.split(b" ")
        digest = self.pending.setdefault(int(number), _ALGORITHMS[algorithm]())
        digest.update(base64.b64decode(piece))

    def finish(self) -> bytes:
        """Encode them all for the engine, and forget them."""
        done = [(number, digest.hexdigest()) for number, digest in self.pending.items()]
        self.pending.clear()
        return json.dumps(["h", done]).encode()
