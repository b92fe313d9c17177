"""One copy, for all PEs on a host, of the large arrays that they compute alike.

Each PE still calls the case's scripts itself, and takes the shared copy only if that equals its own result
byte for byte. So sharing changes no verdict, and whatever goes wrong with it costs only memory.

The first PE to have an array puts it in a memfd. It listens on an abstract socket of the array's name, which
tells the others its pid, and they open the memfd through /proc. Nothing outlives the processes.
"""

import errno
import mmap
import os
import socket
import time
import weakref
from contextlib import suppress
from pathlib import Path

import numpy as np

from devval.golden.compare import BLOCK_BYTES, Array
from devval.system.processes import peer_credentials

# A smaller array reuses the memory of an earlier loop's, which is quicker than mapping a shared one.
SHARED_FROM_BYTES = 32 << 20
_PATIENCE_SECONDS = 5.0
_POLL_SECONDS = 0.002


def shared(array: Array, name: str) -> Array:
    """An array of the same contents. `name` is the same on each PE, and unique on the host.

    As with an array of its own, what a PE writes to it afterwards is seen by no other.
    """
    is_plain = type(array) is np.ndarray and array.flags.c_contiguous and not array.dtype.hasobject
    if not is_plain or array.nbytes < SHARED_FROM_BYTES:
        return array
    content = array.reshape(-1).view(np.uint8)
    with suppress(OSError, ValueError):
        if (copy := _shared_copy(content, f"devval-{name}")) is not None:
            return copy.view(array.dtype).reshape(array.shape)
    return array


def _shared_copy(content: Array, name: str) -> Array | None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as link:
            try:
                link.bind(f"\0{name}")
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
            else:
                return _offer(content, name, link)
            # The owner of the name listens only once it has written the array.
            with suppress(ConnectionRefusedError):
                link.connect(f"\0{name}")
                return _take(content, name, link)
        time.sleep(_POLL_SECONDS)
    return None


def _offer(content: Array, name: str, listener: socket.socket) -> Array:
    with os.fdopen(os.memfd_create(name), "w+b") as file:
        file.write(content.data)
        file.flush()
        memory = mmap.mmap(file.fileno(), content.size, access=mmap.ACCESS_COPY)
    listener.listen(socket.SOMAXCONN)
    # The offer stands while this PE uses the array, and so long the mapping keeps a descriptor of the memfd.
    weakref.finalize(memory, listener.dup().close)
    return np.frombuffer(memory, np.uint8)


def _take(content: Array, name: str, link: socket.socket) -> Array | None:
    owner = peer_credentials(link)
    if owner.uid != os.geteuid():
        return None
    for descriptor in Path(f"/proc/{owner.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if str(descriptor.readlink()) == f"/memfd:{name} (deleted)":
                with descriptor.open("rb") as file:
                    copy = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), np.uint8)
                return copy if _are_equal(copy, content) else None
    return None


def _are_equal(left: Array, right: Array) -> bool:
    blocks = (slice(start, start + BLOCK_BYTES) for start in range(0, left.size, BLOCK_BYTES))
    return left.size == right.size and all(np.array_equal(left[block], right[block]) for block in blocks)
