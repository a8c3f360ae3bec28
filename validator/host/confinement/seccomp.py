"""The layer that Linux adds: the kernel refuses every call that is not listed here.

It needs no privilege, binds native code and every thread, and cannot be lifted. See seccomp(2).
"""

from __future__ import annotations

import ctypes
import errno
import os
import platform
import struct
import sys
from typing import List, Tuple

from validator.host.confinement.audit import WRITING

# Each is name:x86-64:AArch64, from the kernel's headers.
_HARMLESS = """
    read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 close:3:57 lseek:8:62 dup:32:23
    dup2:33:- dup3:292:24 pipe:22:- pipe2:293:59 poll:7:- ppoll:271:73 select:23:- pselect6:270:72
    epoll_create1:291:20 epoll_ctl:233:21 epoll_wait:232:- epoll_pwait:281:22 eventfd2:290:19
    stat:4:- lstat:6:- fstat:5:80 newfstatat:262:79 statx:332:291 statfs:137:43 fstatfs:138:44
    access:21:- faccessat:269:48 faccessat2:439:439 readlink:89:- readlinkat:267:78
    getdents64:217:61 getcwd:79:17 fadvise64:221:223 brk:12:214 mmap:9:222 mprotect:10:226
    mremap:25:216 munmap:11:215 madvise:28:233 mincore:27:232 mbind:237:235 get_mempolicy:239:236
    set_mempolicy:238:237 membarrier:324:283 arch_prctl:158:- futex:202:98 set_robust_list:273:99
    set_tid_address:218:96 rseq:334:293 sched_yield:24:124 sched_getaffinity:204:123
    sched_getparam:143:121 sched_getscheduler:145:120 sched_get_priority_max:146:125
    sched_get_priority_min:147:126 getcpu:309:168 rt_sigaction:13:134 rt_sigprocmask:14:135
    rt_sigreturn:15:139 sigaltstack:131:132 restart_syscall:219:128 exit:60:93 exit_group:231:94
    nanosleep:35:101 clock_nanosleep:230:115 clock_gettime:228:113 clock_getres:229:114
    gettimeofday:96:169 time:201:- times:100:153 getrusage:98:165 getrlimit:97:163 sysinfo:99:179
    uname:63:160 getrandom:318:278 getpid:39:172 getppid:110:173 gettid:186:178 getuid:102:174
    geteuid:107:175 getgid:104:176 getegid:108:177
"""
_OTHERS = """
    open:2:- openat:257:56 clone:56:220 clone3:435:435 fcntl:72:25 kill:62:129 tgkill:234:131
    prlimit64:302:261 sched_setaffinity:203:122 seccomp:317:277
"""
_MACHINES = {"x86_64": (1, 0xC000003E), "aarch64": (2, 0xC00000B7)}  # column above, AUDIT_ARCH

# Classic BPF: an operation, how far to jump if true and if false, and an operand.
Program = List[Tuple[int, int, int, int]]
_LOAD, _IF_EQUAL, _IF_ABOVE, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x25, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # places in struct seccomp_data
_ALLOW = (_RETURN, 0, 0, 0x7FFF0000)
_REFUSE = (_RETURN, 0, 0, 0x50000 | errno.EACCES)
_UNKNOWN = (_RETURN, 0, 0, 0x50000 | errno.ENOSYS)  # the C library then tries an older call

_CLONE_THREAD = 0x10000
_DESCRIPTOR_FLAGS = (0, 1, 2, 3, 4, 1030)  # fcntl: duplicating, and getting or setting flags
_NO_NEW_PRIVILEGES = 38
_SET_FILTER = 1
_IN_ALL_THREADS = 1


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def install() -> bool:
    """False where this system does not offer it."""
    machine = platform.machine()
    if sys.platform != "linux" or machine not in _MACHINES or sys.maxsize < 2**32:
        return False
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash would write one
    program = _program(machine)
    code = b"".join(struct.pack("HBBI", *instruction) for instruction in program)
    libc = ctypes.CDLL(None)
    libc.prctl(*map(ctypes.c_ulong, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
    call = map(ctypes.c_long, (numbers(machine)["seccomp"], _SET_FILTER, _IN_ALL_THREADS))
    return bool(libc.syscall(*call, ctypes.byref(_Filter(len(program), code))) == 0)


def numbers(machine: str, listing: str = _HARMLESS + _OTHERS) -> dict[str, int]:
    column, _ = _MACHINES[machine]
    entries = [entry.split(":") for entry in listing.split()]
    return {entry[0]: int(entry[column]) for entry in entries if entry[column] != "-"}


def _program(machine: str) -> Program:
    _, architecture = _MACHINES[machine]
    known = numbers(machine)
    verdicts: dict[str, Program] = {name: [_ALLOW] for name in numbers(machine, _HARMLESS)}
    verdicts.update(
        open=[_argument(1), (_IF_ANY_BIT, 0, 1, WRITING), _REFUSE, _ALLOW],
        openat=[_argument(2), (_IF_ANY_BIT, 0, 1, WRITING), _REFUSE, _ALLOW],
        clone=[_argument(0), (_IF_ANY_BIT, 0, 1, _CLONE_THREAD), _ALLOW, _REFUSE],
        clone3=[_UNKNOWN],  # its flags lie where a filter cannot read them
        fcntl=_only_with(1, _DESCRIPTOR_FLAGS),
        kill=_only_with(0, (os.getpid(),)),
        tgkill=_only_with(0, (os.getpid(),)),
        prlimit64=_only_with(0, (0,)),
        sched_setaffinity=_only_with(0, (0,)),
    )
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), _REFUSE]
    program.append((_LOAD, 0, 0, _NUMBER))
    for name, verdict in verdicts.items():
        if name in known:
            program += [(_IF_EQUAL, 0, len(verdict), known[name]), *verdict]
    return [*program, (_IF_ABOVE, 0, 1, max(known.values())), _UNKNOWN, _REFUSE]


def _argument(place: int) -> tuple[int, int, int, int]:
    """Its lower half, which is all that these calls read."""
    return _LOAD, 0, 0, _ARGUMENTS + 8 * place


def _only_with(place: int, values: tuple[int, ...]) -> Program:
    program = [_argument(place)]
    for value in values:
        program += [(_IF_EQUAL, 0, 1, value), _ALLOW]
    return [*program, _REFUSE]
