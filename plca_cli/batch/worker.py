"""A process that separates one input at a time. If it dies, only that input is lost, unlike in `concurrent.futures`."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from types import FrameType

from .. import interrupts
from ..errors import PlcaError
from ..native.allocator import keep_freed_memory
from ..pipeline.request import Request
from .inputs import Input, Outcome, attempt, clear_after

GRACE_SECONDS = 3  # for a stopped worker to clear its work away
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}

if sys.platform == "linux":  # a fork starts with the kernels and dictionaries loaded; macOS's libraries forbid it
    from multiprocessing.context import ForkProcess as Process
else:
    from multiprocessing.context import SpawnProcess as Process


class Worker:
    def __init__(self, request: Request, joining: list["Worker"]) -> None:
        """It adds itself to `joining` before a Ctrl-C can strike, so that whoever stops the workers knows them all."""
        self.input: Input | None = None
        self.threads = 0
        self.connection, far_end = multiprocessing.Pipe()
        self.process = Process(target=_serve, args=(far_end, request), daemon=True)
        with far_end, _signals_held(), _garbage_frozen():
            try:
                self.process.start()
            except OSError as error:
                raise PlcaError("-j", f"a worker could not be started ({error.strerror})", "lower it") from error
            joining.append(self)

    def is_alive(self) -> bool:
        return self.process.is_alive()

    def begin(self, one: Input, threads: int) -> None:
        self.input, self.threads = one, threads
        with suppress(OSError):  # `finish` reports a dead worker
            self.connection.send((one, threads))

    def finish(self) -> Outcome:
        assert self.input
        try:
            result = self.connection.recv()
        except (EOFError, OSError):
            self.bury()
            status = self.process.exitcode or 0
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            remedy = "run the command again, with a lower -j if memory ran out"
            result = PlcaError(self.input.path, f"its worker died ({how})", remedy)
        outcome = Outcome(self.input, result)
        self.input, self.threads = None, 0
        return outcome

    def bury(self, patience: float = GRACE_SECONDS) -> None:
        """Wait for the process to end, or end it, and clear away what it could not."""
        self.process.join(patience)
        self.process.kill()
        self.process.join()
        self.connection.close()
        if self.input:
            clear_after(self.input)


def stop_all(workers: list[Worker]) -> None:
    with _signals_held():  # an impatient second Ctrl-C waits for the clearing
        for worker in workers:
            worker.process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for worker in workers:
            worker.bury(max(0, deadline - time.monotonic()))


def _serve(connection: Connection, request: Request) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which stops the workers
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=_follow_parent, daemon=True).start()
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    keep_freed_memory()
    with suppress(EOFError, OSError):
        while True:
            one, threads = connection.recv()
            connection.send(attempt(one, request, threads))


def _leave(number: int, frame: FrameType | None) -> None:
    """Leave by an exception, which clears unfinished work. A second signal must not interrupt that."""
    signal.signal(number, lambda *_: None)
    interrupts.stop(number)


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


@contextmanager
def _garbage_frozen() -> Iterator[None]:
    """A fork must not collect its parent's garbage: freeing a decoder would wait for threads that it does not have."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


@contextmanager
def _signals_held() -> Iterator[None]:
    """Put off Ctrl-C and SIGTERM. A process started meanwhile holds them too, until it has set its own handlers."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
