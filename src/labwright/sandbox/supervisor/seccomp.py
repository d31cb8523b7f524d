"""System call filters for what the sandboxes themselves leave open. See seccomp(2)."""

import ctypes
import errno
import os
import struct
from functools import cache

from .landlock import SCOPES_ABI, TRUNCATE_ABI
from .linux import call
from .syscalls import ARCHITECTURE, NEWEST, NUMBERS

ALLOW, ASK_BROKER, ERROR = 0x7FFF0000, 0x7FC00000, 0x50000
DENY, MISSING, PRETEND = ERROR | errno.EPERM, ERROR | errno.ENOSYS, ERROR | 0
WHOLE = 0xFFFFFFFF
UNIX, INET, INET6, NETLINK = 1, 2, 10, 16
STREAM, SEQPACKET = 1, 5
NEW_USER_NAMESPACE = 0x10000000

Test = tuple[int, int, int]
"""An argument's position, a mask, and the value that the masked argument must have."""
Rule = tuple[str, int, list[Test]]
"""Names of calls, and what to do if all the tests hold. The first rule that fits decides."""

SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
TUNING = "prlimit64 sched_setaffinity sched_setparam sched_setscheduler sched_setattr"

# In a user namespace a job could mount memory that no limit sees. clone3 hides its flags from filters.
NO_NESTING: Rule = ("clone unshare", DENY, [(0, NEW_USER_NAMESPACE, NEW_USER_NAMESPACE)])
COMMON: list[Rule] = [
    ("clone3 io_uring_setup add_key request_key keyctl bpf perf_event_open userfaultfd syslog", MISSING, []),
    # Memory that belongs to no process, and under Landlock is shared with the user's other programs.
    ("shmget shmat shmctl semget semop semctl semtimedop msgget msgsnd msgrcv msgctl", MISSING, []),
    ("mq_open mq_unlink memfd_secret", MISSING, []),
]
# The groups of ioctl requests of NVIDIA's driver ("F"), of WSL's ("G"), and of unified memory. None changes a file.
GPU_REQUESTS: list[Rule] = [
    *(("ioctl", ALLOW, [(1, 0xFF00, ord(group) << 8)]) for group in "FG"),
    *(("ioctl", ALLOW, [(1, 0xFFFFFF00, first)]) for first in (0, 0x700, 0x30000000)),
]


def bubblewrap_rules(*, nesting: bool) -> list[Rule]:
    """Return the filter for bubblewrap. It denies socket families, such as vsock, that escape a namespace."""
    families: list[Rule] = [("socket", ALLOW, [(0, WHOLE, family)]) for family in (UNIX, INET, INET6, NETLINK)]
    return [*([] if nesting else [NO_NESTING]), *COMMON, *families, ("socket", DENY, [])]


@cache
def bubblewrap_filter(*, nesting: bool) -> bytes:
    return assemble(bubblewrap_rules(nesting=nesting))


def landlock_rules(abi: int, *, network: bool, gpu: bool) -> list[Rule]:
    for_agents: list[Rule] = [
        *(("socket", ALLOW, [(0, WHOLE, family)]) for family in (INET, INET6)),
        ("inotify_add_watch", ALLOW, []),  # a sandbox inside notes the files that are opened
    ]
    rules: list[Rule] = [
        *(for_agents if network else []),
        *(GPU_REQUESTS if gpu else []),
        NO_NESTING,
        *COMMON,
        # Only sockets that reach nothing without `connect`. A datagram can be sent to any address.
        ("socket socketpair", ALLOW, [(0, WHOLE, UNIX), (1, 0xF, STREAM)]),
        ("socket socketpair", ALLOW, [(0, WHOLE, UNIX), (1, 0xF, SEQPACKET)]),
        ("socket socketpair", DENY, []),
        ("connect chmod fchmod fchmodat utimensat link linkat unlink unlinkat", ASK_BROKER, []),
        # Refusing would break `tar` and `cp -p` under root.
        ("chown fchown lchown fchownat", PRETEND, []),
        ("setxattr lsetxattr fsetxattr getxattr lgetxattr", ERROR | errno.ENOTSUP, []),
        ("removexattr lremovexattr fremovexattr", ERROR | errno.ENOTSUP, []),
        ("utime utimes futimesat openat2 inotify_add_watch fanotify_init", MISSING, []),
        # The terminal group, which has FIONBIO and FIOCLEX. Others change files that are open only for reading.
        ("ioctl", ALLOW, [(1, 0xFFFFFF00, 0x5400)]),
        ("ioctl", ERROR | errno.ENOTTY, []),
        (TUNING, ALLOW, [(0, WHOLE, 0)]),
        (TUNING, ASK_BROKER, []),
        ("setpriority", ALLOW, [(0, WHOLE, os.PRIO_PROCESS), (1, WHOLE, 0)]),
        ("setpriority ioprio_set", DENY, []),
    ]
    for name, flags in (("open", 1), ("openat", 2)):
        # Older kernels let O_TRUNC empty a file that is opened without the right to write.
        rules += [(name, DENY, [(flags, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC)]) for mode in (0, 3)]
        # The flags by which the C library opens semaphores and shared memory.
        rules += [(name, ASK_BROKER, [(flags, os.O_ACCMODE | os.O_EXCL, os.O_RDWR | os.O_EXCL)])]
        rules += [(name, ASK_BROKER, [(flags, os.O_NOFOLLOW | os.O_DIRECTORY | os.O_PATH, os.O_NOFOLLOW)])]
        if gpu:  # the driver names its threads by writing to /proc
            rules += [(name, ASK_BROKER, [(flags, os.O_ACCMODE, mode)]) for mode in (os.O_WRONLY, os.O_RDWR)]
    if abi < TRUNCATE_ABI:
        rules += [("truncate", ASK_BROKER, [])]
    if abi < SCOPES_ABI:
        rules += [(SIGNALS, ASK_BROKER, []), ("pidfd_send_signal", MISSING, [])]
        rules += [("fcntl", DENY, [(1, WHOLE, command)]) for command in (8, 15)]  # F_SETOWN and F_SETOWN_EX aim SIGIO
    return rules


def assemble(rules: list[Rule]) -> bytes:
    """Compile rules to classic BPF. Each instruction is a code, the jumps if true and if false, and a constant."""
    load, mask, if_equal, if_greater, answer = 0x20, 0x54, 0x15, 0x25, 0x06
    program = [(load, 0, 0, 4), (if_equal, 1, 0, ARCHITECTURE), (answer, 0, 0, MISSING)]
    program += [(load, 0, 0, 0), (if_greater, 0, 1, NEWEST), (answer, 0, 0, MISSING)]
    for names, action, tests in rules:
        body = [(answer, 0, 0, action)]
        for position, bits, value in tests:
            body = [(load, 0, 0, 16 + 8 * position), (mask, 0, 0, bits), (if_equal, 0, len(body), value), *body]
        for name in names.split():
            if NUMBERS[name] >= 0:
                program += [(load, 0, 0, 0), (if_equal, 0, len(body), NUMBERS[name]), *body]
    program.append((answer, 0, 0, ALLOW))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def install(abi: int, *, network: bool, gpu: bool, brokered: bool) -> int:
    """Filter this process as Landlock needs, and return the descriptor on which the broker is asked.

    If it is `brokered`, it is under such a filter already, and the calls that this one allows still go to that broker.
    """
    rules = landlock_rules(abi, network=network, gpu=gpu)
    code = assemble([(names, ALLOW if brokered and how == ASK_BROKER else how, tests) for names, how, tests in rules])
    new_listener, uninterrupted = 8, 32
    flags = new_listener | (uninterrupted if abi >= 2 else 0)  # both came with Linux 5.19
    return load(code, 0 if brokered else flags)


def load(code: bytes, flags: int) -> int:
    """Install an assembled seccomp filter on this process."""
    buffer, set_filter = ctypes.create_string_buffer(code), 1
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
    return call("syscall", NUMBERS["seccomp"], set_filter, flags, program)
