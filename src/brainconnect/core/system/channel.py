"""The private channel over which a hook or a command asks a running `mcp serve` to do its work.

Each server listens on a Unix socket in the home folder. A call is four lines:

1. The server greets, which shows that it is not suspended.
2. The caller sends its request, as JSON.
3. The server sends its reply, or hangs up to decline.
4. The caller confirms that it will use the reply. Only then does the server record anything, so a
   caller that has given up can do the work itself, and nothing is recorded twice.

The point is a quick start, so this module imports little.
"""

import json
import os
import selectors
import signal
import socket
import struct
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

from brainconnect import __version__

Message = dict[str, Any]

# Where a socket tells which user is at its other end. Elsewhere there is no channel.
IS_AVAILABLE = sys.platform in ("linux", "darwin")
GREETING_SECONDS = 0.15
# For all the servers together.
REPLY_SECONDS = 1.0
RECORDING_SECONDS = 0.1
# A suspended caller holds a thread of the server for no longer than this.
_CALLER_SECONDS = 30.0
_MESSAGE_BYTES = 4_000_000
# From macOS's <sys/un.h>.
_SOL_LOCAL, _LOCAL_PEERCRED = 0, 1


class Call:
    """A request that a server has received. Unless it calls `reply`, it has declined."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.request = _receive(connection)
        self.is_confirmed = False

    def reply(self, message: Message) -> None:
        """Send the reply, and raise `OSError` unless the caller confirms that it will use it."""
        _send(self._connection, message)
        _receive(self._connection)
        self.is_confirmed = True


def ask(home: Path, request: Message) -> Message | None:
    """Return a server's reply, or None if there is no server that will answer soon."""
    deadline = time.monotonic() + REPLY_SECONDS
    with suppress(OSError), _connect_to_all(home) as connections:
        for connection in _in_order_of_greeting(connections):
            if (seconds := deadline - time.monotonic()) <= 0:
                break
            with suppress(OSError, ValueError):
                return _call(connection, request | _describe_this_process(), seconds)
    return None


@contextmanager
def listening(home: Path, answer: Callable[[Call], None]) -> Iterator[None]:
    """Pass each call to `answer`, in a thread of its own, until the block ends.

    Enter it in the main thread, before others use relative paths. If no socket can be made, as on
    some network drives, the block runs all the same, and callers do their own work.
    """
    with ExitStack() as stack:
        with suppress(OSError):
            if IS_AVAILABLE:
                listener = stack.enter_context(_bind(home))
                threading.Thread(target=_accept, args=(listener, answer), daemon=True).start()
        yield


def _locate_sockets(home: Path) -> Path:
    return home / "run" / "servers"


def _inside(folder: Path) -> AbstractContextManager[None]:
    """Work in a folder for a block, since a socket's path can have only about 100 bytes."""
    # This raises if there would be no way back.
    os.chdir(Path.cwd())
    return chdir(folder)


def _describe_this_process() -> Message:
    return {
        "pid": os.getpid(),
        "folder": str(Path.cwd()),
        "environment": dict(os.environ),
        "encoding": sys.getfilesystemencoding(),
    }


@contextmanager
def _connect_to_all(home: Path) -> Iterator[list[socket.socket]]:
    """Connect to this user's servers of this version, and delete the sockets of dead ones."""
    connections = []
    with ExitStack() as stack:
        with _inside(_locate_sockets(home)):
            for path in Path().glob("*.sock") if IS_AVAILABLE else ():
                connection = stack.enter_context(socket.socket(socket.AF_UNIX))
                connection.setblocking(False)
                with suppress(OSError):
                    try:
                        connection.connect(path.name)
                    except ConnectionRefusedError:
                        path.unlink()
                        continue
                    if path.name.startswith(f"{__version__}-"):
                        connections.append(connection)
        yield connections


def _in_order_of_greeting(connections: list[socket.socket]) -> Iterator[socket.socket]:
    """Yield each connection once its server has greeted. The silent ones share one short wait."""
    deadline = time.monotonic() + GREETING_SECONDS
    with selectors.DefaultSelector() as selector:
        for connection in connections:
            selector.register(connection, selectors.EVENT_READ, connection)
        while selector.get_map() and (ready := selector.select(deadline - time.monotonic())):
            for key, _ in ready:
                selector.unregister(key.data)
                yield key.data


def _call(connection: socket.socket, request: Message, seconds: float) -> Message:
    connection.settimeout(seconds)
    _require_same_user(connection)
    _receive(connection)
    _send(connection, request)
    reply = _receive(connection)
    _send(connection, {})
    # The server hangs up once it has recorded the call, which the next command may then read.
    with suppress(OSError):
        connection.settimeout(RECORDING_SECONDS)
        connection.recv(1)
    return reply


@contextmanager
def _bind(home: Path) -> Iterator[socket.socket]:
    """Listen on a new socket in the home's private folder, and delete it when the block ends."""
    folder = _locate_sockets(home)
    # One at a time, because `mkdir` does not give its mode to the parents that it makes.
    for each in (home, folder.parent, folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    # Connecting clears away what killed servers have left.
    with _connect_to_all(home):
        pass
    path = folder / f"{__version__}-{os.urandom(6).hex()}.sock"
    with socket.socket(socket.AF_UNIX) as listener:
        # It gets its name only once it listens, or a caller could take it for dead.
        with _inside(folder):
            listener.bind(path.stem)
        listener.listen()
        path.with_name(path.stem).rename(path)
        handler = signal.signal(signal.SIGTERM, lambda *_: _delete_and_terminate(path))
        try:
            yield listener
        finally:
            signal.signal(signal.SIGTERM, handler)
            with suppress(OSError):
                path.unlink()
                # This wakes the thread that waits in `accept`.
                listener.shutdown(socket.SHUT_RDWR)


def _delete_and_terminate(path: Path) -> None:
    """End as SIGTERM would have, but leave no socket. Some clients stop their servers this way."""
    with suppress(OSError):
        path.unlink()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTERM)


def _accept(listener: socket.socket, answer: Callable[[Call], None]) -> None:
    with suppress(OSError):
        while True:
            connection, _ = listener.accept()
            threading.Thread(target=_take_call, args=(connection, answer), daemon=True).start()


def _take_call(connection: socket.socket, answer: Callable[[Call], None]) -> None:
    # Whatever goes wrong, the caller does the work itself, and meets any real error there.
    with connection, suppress(Exception):
        connection.settimeout(_CALLER_SECONDS)
        _require_same_user(connection)
        _send(connection, {})
        answer(Call(connection))


def _require_same_user(connection: socket.socket) -> None:
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    else:
        credentials = connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERCRED, 76)
    # In both systems' structures, the user's id is the second number.
    if struct.unpack_from("II", credentials)[1] != os.geteuid():
        raise PermissionError("The other end belongs to another user.")


def _send(connection: socket.socket, message: Message) -> None:
    connection.sendall(json.dumps(message).encode() + b"\n")


def _receive(connection: socket.socket) -> Message:
    # The two ends take turns, so the buffer never holds the start of another message.
    with connection.makefile("rb") as lines:
        line = lines.readline(_MESSAGE_BYTES)
    if not line.endswith(b"\n"):
        raise ConnectionError("The other end hung up, or its message is too long.")
    return dict(json.loads(line))
