"""Name the process that owns a run or a folder, so that a later one can tell whether it was killed."""

import os
import platform
from pathlib import Path

import psutil

from gtsense.core.storage import digest_of


def this_machine() -> str:
    """An id of this machine, which also tells apart containers that share a host name."""
    numbering = Path("/proc/self/ns/pid")
    return digest_of(platform.node(), numbering.exists() and os.readlink(numbering))[:12]


def this_process() -> str:
    return f"{this_machine()}-{os.getpid()}-{psutil.Process().create_time():.0f}"


def has_died(tag: str) -> bool:
    """Whether the process with that tag has ended. It must be one of this machine."""
    _, pid, start = tag.split("-")
    try:
        process = psutil.Process(int(pid))
        # The number may have been used again; the start shifts a little when the clock is set.
        return abs(process.create_time() - int(start)) > 60 or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
