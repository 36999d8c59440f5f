"""A workspace's server, started by the first process that needs it and shared with the rest."""

import fcntl
import os
import socket
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Self

import httpx

from skewbench.tasks.errors import InputError
from skewbench.tasks.faults import check_room
from skewbench.tasks.track.addresses import HOST, address_of, free_port, is_free, port_of
from skewbench.tasks.track.location import without_passwords
from skewbench.tasks.workspace import Workspace

_START_SECONDS = 180
_WATCH_SECONDS, _SECONDS_AFTER_FAILURE = 2, 60
_PYTHON = [sys.executable, "-P", "-m"]


class SharedServer(ABC):
    """Two locks say all: its keeper holds one while it is up, and its users share the other."""

    title: str
    health_path: str
    command: tuple[str, ...]  # a module and its arguments

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self._name = workspace, self.title.lower()
        self.folder, locks = workspace.root / self._name, workspace.root / "locks"
        self._users, self._up = (locks / f"{self._name}-{each}" for each in ("users", "host"))
        self._log = self.folder / "server.log"
        self._keeper: subprocess.Popen | None = None
        self._leaving = threading.Event()

    @abstractmethod
    def prepare(self) -> dict[str, str]:
        """Make ready for a start, and give the variables to add to the environment."""

    @abstractmethod
    def check_database(self, *, whole: bool) -> None: ...

    def once_answering(self) -> None:  # noqa: B027 (it is optional)
        pass

    @property
    def url(self) -> str:
        return address_of(self.workspace, self._name)

    @contextmanager
    def in_use(self, port: int | None = None) -> Iterator[Self]:
        """Started, but perhaps not yet answering: other work can go on until `wait`."""
        for folder in (self.folder, self._users.parent):
            folder.mkdir(exist_ok=True)
        with self._users.open("a+") as users:
            fcntl.flock(users, fcntl.LOCK_SH)
            try:
                self._start_unless_up(port)
                yield self
            finally:
                self._leaving.set()
                self._leave(users)

    def wait(self) -> None:
        """Until it answers. From then on it is started again if it dies."""
        self._wait_for_answer()
        threading.Thread(target=self._watch, daemon=True).start()

    def _start_unless_up(self, asked: int | None = None) -> bool:
        with self.workspace.lock(self._name + "-start"), self._up.open("a+") as up:
            if not _acquired(up):
                self._check_reachable(asked)
                return False
            check_room(self.workspace.root)
            self.check_database(whole=False)
            port = self._claim_port(asked)
            up.truncate(0)
            print(socket.gethostname(), end="", file=up, flush=True)
            server = [*_PYTHON, *self.command, "--host", HOST, "--port", str(port)]
            with self._log.open("w") as log:
                self._keeper = subprocess.Popen(
                    [*_PYTHON, f"{__package__}.keeper", str(self._users), *server],
                    env=os.environ | self.prepare(),
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[up.fileno()],
                    start_new_session=True,
                )
            return True

    def _check_reachable(self, asked: int | None) -> None:
        if (host := self._up.read_text()) != socket.gethostname():
            raise InputError(
                f"This workspace's {self.title} server is running on {host}, and only one machine "
                "at a time can have it. Work there, or use another --workspace."
            )
        if asked and asked != port_of(self.workspace, self._name):
            raise InputError(
                f"{self.title} is in use at {self.url}. To move it to port {asked}, first stop "
                "this workspace's other commands."
            )

    def _claim_port(self, asked: int | None) -> int:
        port = asked or port_of(self.workspace, self._name)
        for _ in range(20):  # a server that was killed takes a moment to let go
            if is_free(port):
                return port_of(self.workspace, self._name, asked)
            time.sleep(0.1)
        if asked:
            raise InputError(f"Port {asked} is taken or not allowed. Give {self.title} another.")
        moved = port_of(self.workspace, self._name, free_port())
        _tell(f"Port {port} is taken, so {self.title} moves to port {moved}.")
        return moved

    def _wait_for_answer(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        with httpx.Client(trust_env=False, verify=False) as client:  # plain HTTP, on loopback
            while time.monotonic() < deadline:
                if self._keeper is None:  # the process that started it may have failed to
                    self._start_unless_up()
                elif self._keeper.poll() is not None:
                    break
                with suppress(httpx.TransportError):
                    if client.get(self.url + self.health_path).is_success:
                        return self.once_answering()
                time.sleep(0.1)
        self.check_database(whole=True)
        last = without_passwords(self._log.read_text().strip().rpartition("\n")[2])
        raise InputError(f"The {self.title} server did not start; see {self._log}. {last}")

    def _watch(self) -> None:
        while not self._leaving.wait(_WATCH_SECONDS):
            try:
                if self._start_unless_up():
                    _tell(f"The {self.title} server had stopped, and is starting again.")
                    self._wait_for_answer()
            except (InputError, OSError) as error:
                if not self._leaving.is_set():
                    _tell(str(error))
                self._leaving.wait(_SECONDS_AFTER_FAILURE)

    def _leave(self, users: IO[str]) -> None:
        """The last to leave waits until the server is gone."""
        with self._up.open("a") as up:
            while True:
                fcntl.flock(users, fcntl.LOCK_UN)
                if not _acquired(users):  # other users have it, or the keeper as it stops
                    return fcntl.flock(users, fcntl.LOCK_SH)
                if _acquired(up):
                    return None
                fcntl.flock(users, fcntl.LOCK_UN)
                time.sleep(0.05)


def _acquired(lock: IO[str]) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
