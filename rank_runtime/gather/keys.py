"""CURVE key pairs, derived from the secret that a job's ranks share."""

import hashlib
from typing import Literal

import zmq
from zmq.utils import z85


def key_pair(secret: str, role: Literal["server", "client"]) -> tuple[bytes, bytes]:
    """The public and the secret key, in Z85."""
    private: bytes = z85.encode(hashlib.sha256(f"devval {role} {secret}".encode()).digest())
    return zmq.curve_public(private), private
