"""Lets the stages of one DVC run share their imports, which take seconds in each.

On Linux, the first stage to run leaves a server behind, which imports torch and then forks a worker
for each train or evaluate stage. It ends with DVC. The stage's own process only waits for its worker.
"""

import gc
import hashlib
import json
import os
import socket
import struct
import sys
from contextlib import suppress
from importlib import import_module

from transkg.processes import end_with
from transkg.stages.layout import settings_file

SERVED = ("train", "evaluate")
STARTING = ("extract", "split", *SERVED)
IDLE_SECONDS = 600  # after which a server ends, in case its DVC is part of a program that goes on
PER_STAGE = {"DVC_STAGE", "OLDPWD", "PWD", "SHLVL", "_"}  # variables that tell nothing of the run
STREAMS = [0, 1, 2]


def in_a_worker(request: list[str], dvc: int) -> list[str]:
    """Returns the stage and its arguments, in the process that is to run them.

    That is this one, unless a server takes the stage. Then this process exits as its worker does.
    """
    if sys.platform != "linux" or request[0] not in STARTING:
        return request
    try:
        address = _address(dvc)
        listener = _first_to_listen(address)
        if listener and os.fork() == 0:
            return _serve(listener, dvc)
        if listener:
            listener.close()
        if request[0] not in SERVED:
            return request
        connection = _connected(address, request)
    except OSError:
        return request
    sys.exit(_exit_status(connection))


def _address(dvc: int) -> str:
    """Stages share a server only if all that an import or a fork could carry over is the same."""
    variables = sorted(each for each in os.environ.items() if each[0] not in PER_STAGE)
    configured = settings_file("checked").stat().st_mtime_ns  # new for each run
    state = [dvc, configured, sys.executable, sys.path, os.path.realpath("."), variables]
    state += [os.nice(0), os.sched_getaffinity(0)]
    return "\0transkg-" + hashlib.sha256(ascii(state).encode()).hexdigest()[:32]


def _first_to_listen(address: str) -> socket.socket | None:
    with suppress(OSError):
        return socket.create_server(address, family=socket.AF_UNIX)
    return None


def _peer(connection: socket.socket) -> int:
    """The process at the other end, which must be the same user's."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    pid, user, _ = struct.unpack("iII", credentials)
    if user != os.geteuid():
        raise PermissionError
    return pid


def _connected(address: str, request: list[str]) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    _peer(connection)
    socket.send_fds(connection, [json.dumps(request).encode()], STREAMS)
    if not connection.recv(1):
        raise ConnectionError  # the server could not start, and the stage will show why
    return connection


def _exit_status(connection: socket.socket) -> int:
    try:
        status = connection.recv(1)
    except KeyboardInterrupt:  # the worker gets it too, and has files to tidy up
        status = connection.recv(1)
    return status[0] if status else 1


def _serve(listener: socket.socket, dvc: int) -> list[str]:
    """Returns only in a worker."""
    server = os.getpid()
    try:
        for stream in STREAMS:  # or whatever reads DVC's output would wait for the server
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        end_with(dvc)
        _import_all()
        listener.settimeout(IDLE_SECONDS)
        while True:
            with listener.accept()[0] as connection, suppress(PermissionError, ConnectionError):
                stage = _peer(connection)
                request, streams, *_ = socket.recv_fds(connection, 2**12, len(STREAMS))
                connection.send(b"+")
                if (worker := os.fork()) == 0:
                    listener.close()
                    for given, stream in zip(streams, STREAMS, strict=True):
                        os.dup2(given, stream)
                    end_with(stage)
                    return json.loads(request)
                for given in streams:
                    os.close(given)
                status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
                connection.send(bytes([status if status >= 0 else 128 - status]))
    finally:
        if os.getpid() == server:
            os._exit(0)


def _import_all() -> None:
    """Nothing here may use a GPU or start torch's threads, which a fork would break."""
    from transkg.compiling.loops import prepare_numba
    from transkg.stages.fingerprints import code_hash

    for stage in SERVED:
        code_hash(import_module(f"transkg.stages.{stage}").__name__)
    prepare_numba()
    gc.freeze()
