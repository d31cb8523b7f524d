"""Answers the system calls that Landlock cannot judge. See seccomp_unotify(2).

The job can change its memory while it waits. So a call that names a path is either done here, on the very file that
was checked, or sent on to the kernel only where Landlock will judge it anyway.
"""

# pathlib is slow to import.
# ruff: noqa: PTH101, PTH108, PTH115, PTH118

import _thread
import ctypes
import errno
import os
import select
import socket
import struct
from contextlib import suppress

from . import linux
from .seccomp import SIGNALS, TUNING
from .syscalls import NUMBERS

RECEIVE, SEND, STILL_WAITING, ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
AT_FDCWD, AT_SYMLINK_NOFOLLOW = -100, 0x100
NAMES = {number: name for name, number in NUMBERS.items()}
SHM = b"/dev/shm/"


class Broker:
    def __init__(self, writable: list[str], shm: str) -> None:
        self.writable = tuple(os.fsencode(path) + b"/" for path in [*writable, shm])
        self.shm = os.fsencode(shm) + b"/"
        self._ours, self._theirs = socket.socketpair()

    def hand_over(self, listener: int) -> None:
        """Send the seccomp listener from the job's process to the broker."""
        socket.send_fds(self._theirs, [b"."], [listener])

    def start(self) -> None:
        self._theirs.close()
        for listener in socket.recv_fds(self._ours, 1, 1)[1]:
            _thread.start_new_thread(self._serve, (listener,))  # so that a call that blocks cannot hold up the kill

    def _serve(self, listener: int) -> None:
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        while waiting.poll()[0][1] & select.POLLIN:
            with suppress(OSError):  # the caller was interrupted or killed
                system_call = SystemCall(self, listener)
                linux.call("ioctl", listener, SEND, system_call.reply())


class SystemCall:
    def __init__(self, broker: Broker, listener: int) -> None:
        buffer = ctypes.create_string_buffer(80)
        linux.call("ioctl", listener, RECEIVE, buffer)
        self.id, self.pid, _, number, _, _, *self.arguments = struct.unpack("QIIiIQ6q", buffer.raw)
        self.name = NAMES[number]
        self.broker = broker
        self.listener = listener
        self.descriptors: list[int] = []

    def reply(self) -> bytes:
        try:
            result = self.decide()
        except (OSError, ValueError, OverflowError) as error:
            return struct.pack("QqiI", self.id, 0, -(getattr(error, "errno", None) or errno.EINVAL), 0)
        finally:
            for descriptor in self.descriptors:
                os.close(descriptor)
        return struct.pack("QqiI", self.id, result or 0, 0, result is None)

    def decide(self) -> int | None:
        """Perform or refuse the system call. Return its result, or None to let the kernel go on with it."""
        a, b, c, d = self.arguments[:4]
        match self.name:
            case "chmod":
                os.chmod(self.writable_file(AT_FDCWD, self.read_string(a)), b & 0o777)
            case "fchmod":
                os.chmod(self.writable_file(a, None), b & 0o777)
            case "fchmodat":
                os.chmod(self.writable_file(a, self.read_string(b)), c & 0o777)
            case "truncate":
                os.truncate(self.writable_file(AT_FDCWD, self.read_string(a)), b)
            case "utimensat":
                file = self.writable_file(a, self.read_string(b) if b else None, follow=not d & AT_SYMLINK_NOFOLLOW)
                linux.call("utimensat", AT_FDCWD, file, self.read_memory(c, 32).ljust(32, b"\0") if c else None, 0)
            case "connect":
                self.connect(a, self.read_memory(b, min(c & 0xFFFF, 110)))
            case name if name in f"{SIGNALS} {TUNING}".split():
                _require_own_process(_int(a), groups=name == "kill")
                return None
            case _:
                return self.redirect(a, b, c, d)
        return 0

    def redirect(self, a: int, b: int, c: int, d: int) -> int | None:
        """Perform a call on /dev/shm in the job's private folder, or open the name of one of the caller's threads."""
        match self.name:
            case "open" if path := self.private_shm_path(a) or self.thread_name_path(a):
                return self.open_for_job(path, b)
            case "openat" if path := self.private_shm_path(b) or self.thread_name_path(b):
                return self.open_for_job(path, c)
            case "link" if (path := self.private_shm_path(a)) and (new := self.private_shm_path(b)):
                os.link(path, new)
            case "linkat" if (path := self.private_shm_path(b)) and (new := self.private_shm_path(d)):
                os.link(path, new)
            case "unlink" if path := self.private_shm_path(a):
                os.unlink(path)
            case "unlinkat" if path := self.private_shm_path(b):
                os.unlink(path)
            case _:
                return None
        return 0

    def private_shm_path(self, address: int) -> bytes | None:
        with suppress(OSError):
            path = self.read_string(address)
            name = path.removeprefix(SHM)
            if name != path and b"/" not in name and name not in (b"", b".", b".."):
                return self.broker.shm + name
        return None

    def thread_name_path(self, address: int) -> bytes | None:
        with suppress(OSError):
            match self.read_string(address).split(b"/"):
                case [b"", b"proc", process, b"task", thread, b"comm"] if thread.isdigit():
                    own = b"%d" % linux.status_field(self.pid, b"Tgid")
                    if process in (b"self", own):
                        return b"/proc/%s/task/%s/comm" % (own, thread)  # has none but that process's threads
        return None

    def open_for_job(self, path: bytes, flags: int) -> int:
        file = self.close_later(os.open(path, flags & (os.O_ACCMODE | os.O_CREAT | os.O_EXCL | os.O_TRUNC), 0o600))
        order = struct.pack("QIIII", self.id, 0, file, 0, flags & os.O_CLOEXEC)
        return linux.call("ioctl", self.listener, ADD_DESCRIPTOR, order)

    def connect(self, descriptor: int, address: bytes) -> None:
        unix, target = struct.pack("H", socket.AF_UNIX), address  # only an agent has sockets of another family
        if address.startswith(unix):
            path = address[2:].partition(b"\0")[0]
            if not path:  # an abstract name, which could be anyone's
                raise PermissionError(errno.EPERM, "")
            target = unix + self.writable_file(AT_FDCWD, path)
        process = self.close_later(os.pidfd_open(linux.status_field(self.pid, b"Tgid")))
        theirs = self.close_later(linux.call("syscall", NUMBERS["pidfd_getfd"], process, descriptor, 0))
        linux.call("connect", theirs, target, len(target))

    def writable_file(self, folder: int, path: bytes | None, *, follow: bool = True) -> bytes:
        """Open the file that the job names, and return a /proc path bound to it. Raise if it may not write there."""
        process = b"/proc/%d/" % self.pid
        start = process + (b"cwd" if _int(folder) == AT_FDCWD else b"fd/%d" % _int(folder))
        full = start if path is None else os.path.join(start, path)
        if full.startswith(b"/proc/self/"):  # how the C library changes a mode without following links
            full = process + full.removeprefix(b"/proc/self/")
        name = b"/proc/self/fd/%d" % self.close_later(os.open(full, os.O_PATH | (0 if follow else os.O_NOFOLLOW)))
        if not (os.readlink(name) + b"/").startswith(self.broker.writable):
            raise PermissionError(errno.EPERM, "")
        return name

    def read_string(self, address: int) -> bytes:
        return self.read_memory(address, 4096).partition(b"\0")[0]

    def read_memory(self, address: int, size: int) -> bytes:
        memory = self.close_later(os.open(f"/proc/{self.pid}/mem", os.O_RDONLY))
        linux.call("ioctl", self.listener, STILL_WAITING, struct.pack("Q", self.id))  # so the pid was not reused
        return os.pread(memory, size, address)

    def close_later(self, descriptor: int) -> int:
        self.descriptors.append(descriptor)
        return descriptor


def _int(register: int) -> int:
    """Read a register as a C `int`: the kernel uses only its lower half."""
    return ctypes.c_int(register).value


def _require_own_process(pid: int, *, groups: bool) -> None:
    """Raise ProcessLookupError unless the process or group is the job's, as in a process namespace."""
    if groups and pid <= 0:
        # The job has its own sessions, so a group with one of its processes has no others.
        if pid == 0 or any(_group(member) == -pid for member in linux.descendants(os.getpid())):
            return
    else:
        with suppress(OSError):
            while pid > 1:
                pid = linux.status_field(pid, b"PPid")
                if pid == os.getpid():
                    return
    raise ProcessLookupError(errno.ESRCH, "")


def _group(pid: int) -> int | None:
    with suppress(ProcessLookupError):
        return os.getpgid(pid)
    return None
