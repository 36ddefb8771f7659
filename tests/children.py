"""Find a process's children of one kind, and give children something to do."""

import logging
import os
import signal
import struct
import sys
import time
from multiprocessing.connection import Connection

import psutil

from gtsense.core.errors import GtsenseError


def children_named(name, pid=None):
    """The living `gtsense-worker` or `gtsense-training` children. loky's resource trackers are neither."""
    children = psutil.Process(pid).children()
    return [it for it in children if it.status() != psutil.STATUS_ZOMBIE and name in it.cmdline()]


def square(number):
    if number < 0:
        raise GtsenseError(f"{number} is negative.")
    time.sleep(0.05 * (number % 3 == 0))  # so that later items finish first
    return number**2


def die_while_answering(_):
    def send_half(pipe, _):
        os.write(pipe.fileno(), struct.pack("!i", 2**20) + bytes(2**19))
        os.kill(os.getpid(), signal.SIGKILL)

    Connection.send = send_half


def work_for_ever(callback):
    callback()
    time.sleep(3600)


def chatter():
    print("stray", flush=True)
    os.write(sys.__stdout__.fileno(), b"from C\n")
    logging.getLogger("gtsense.training").info("a notice")


def threads(_):
    import numpy  # noqa: F401
    from threadpoolctl import threadpool_info

    return {library["num_threads"] for library in threadpool_info()}, os.environ["TOKENIZERS_PARALLELISM"]
