"""The loop on a host's pipes, and the ways in which a host ends it."""

import contextlib
import fcntl
import os
import select
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from salience.rpc.dispatch import refusal
from salience.rpc.framing import as_line, lines, parse
from salience.rpc.loop import Loop
from salience.threads import in_background
from salience_protocol.errors import RpcError

_PIPE_BYTES = 1 << 20
_BACKLOG_BYTES = 16 << 20
_LINE_OVERHEAD_BYTES = 1 << 10
_LAST_CALL_S = 1.5


class _OutOfTime(BaseException):
    """Ends whatever still blocks the loop, such as a host that reads no replies."""


class Pipes:
    """Private copies of stdin and stdout. From now on, what a library prints goes to stderr."""

    def __init__(self) -> None:
        sys.stdout.flush()
        self._input, self._output = os.dup(0), os.dup(1)
        os.dup2(2, 1)
        if sys.platform == "linux":
            for descriptor in self._input, self._output:
                # A request with vectors is a megabyte or two. Files and sockets refuse this, and need it less.
                with contextlib.suppress(OSError):
                    fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._backlog_bytes = 0
        self._room = threading.Condition()

    def lines(self) -> Iterator[bytes | None]:
        return lines(iter(partial(os.read, self._input, _PIPE_BYTES), b""))

    def write(self, reply: Any) -> None:
        rest = memoryview(as_line(reply) if reply is not None else b"")
        try:
            while rest:
                rest = rest[os.write(self._output, rest) :]
        except ConnectionError:
            signal.raise_signal(signal.SIGTERM)

    def serve(self, loop: Loop, incoming: Iterable[bytes | None]) -> None:
        """Until the input ends, a signal comes or stdout is closed. Call it on the main thread."""

        def stop(*_: object) -> None:
            loop.stop()
            if not signal.getitimer(signal.ITIMER_REAL)[0]:
                signal.setitimer(signal.ITIMER_REAL, _LAST_CALL_S)

        def give_up(*_: object) -> None:
            raise _OutOfTime

        signal.signal(signal.SIGALRM, give_up)
        signal.signal(signal.SIGTERM, stop)
        signal.signal(signal.SIGINT, stop)
        in_background(partial(self._feed, loop, incoming))
        in_background(self._await_hang_up)
        with contextlib.suppress(_OutOfTime):
            loop.run()
        signal.signal(signal.SIGALRM, signal.SIG_IGN)

    def _feed(self, loop: Loop, incoming: Iterable[bytes | None]) -> None:
        try:
            for line in incoming:
                with self._room:
                    self._room.wait_for(lambda: self._backlog_bytes < _BACKLOG_BYTES)
                    self._backlog_bytes += len(line or b"") + _LINE_OVERHEAD_BYTES
                loop.post(partial(self._answer, loop, line))
        finally:
            loop.finish()

    def _answer(self, loop: Loop, line: bytes | None) -> None:
        with self._room:
            self._backlog_bytes -= len(line or b"") + _LINE_OVERHEAD_BYTES
            self._room.notify()
        try:
            message = parse(line)
        except RpcError as error:
            self.write(refusal(None, error))
        else:
            loop.handle(message, self.write)

    def _await_hang_up(self) -> None:
        watcher = select.poll()
        watcher.register(self._output, 0)
        if any(event & (select.POLLERR | select.POLLHUP) for _, event in watcher.poll()):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
