"""The layer that every system has. It sees what Python does, and not what native code does."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_EVENTS = {
    "change a file": """
        os.chflags os.chmod os.chown os.link os.mkdir os.remove os.removexattr os.rename os.rmdir
        os.setxattr os.symlink os.truncate os.utime sqlite3.connect _winapi.CreateJunction
        winreg.CreateKey winreg.DeleteKey winreg.DeleteValue winreg.SaveKey winreg.SetValue
    """,
    "start or stop a program": """
        os.exec os.fork os.forkpty os.kill os.killpg os.posix_spawn os.spawn os.startfile os.system
        subprocess.Popen _posixsubprocess.fork_exec _winapi.CreateProcess _winapi.TerminateProcess
    """,
    "open a connection": """
        socket.__new__ socket.getaddrinfo socket.gethostbyaddr socket.gethostbyname
        socket.getnameinfo syslog.syslog
    """,
}
_DEEDS = {event: deed for deed, events in _EVENTS.items() for event in events.split()}
# Boosters are called through ctypes, so only the system's own functions can be refused there.
_SYSTEM_FUNCTIONS = re.compile(
    r"_?(system|popen|v?fork|clone|exec[lv]\w*|posix_spawnp?|syscall|socket|connect|dlopen|dlsym"
    r"|(f?open|creat|mkdir|unlink|rename|link|symlink|chmod|truncate)(at)?(64)?|remove|rmdir"
    r"|(CreateProcess|CreateFile|CreateDirectory|DeleteFile|MoveFile|ShellExecute|WinExec)\w*)"
)


def install() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    deed = _DEEDS.get(event)
    if event == "open" and not isinstance(arguments[0], int) and arguments[2] & WRITING:
        deed = "write a file"
    elif event == "ctypes.dlsym" and _SYSTEM_FUNCTIONS.fullmatch(str(arguments[1])):
        deed = "call the operating system"
    if deed:
        raise PermissionError(f"the model tried to {deed}, which it may only with --trust-model")
