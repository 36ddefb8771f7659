"""A Spark session, for any command with `--spark`."""

import os
import re
import shutil
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from gtsense.core.errors import GtsenseError
from gtsense.core.processes import ONE_THREAD

JAVA_REMEDY = (
    "Install Java 17 or later (on Debian, openjdk-17-jre-headless), and put it on PATH or in JAVA_HOME."
)


def check_installed() -> None:
    if find_spec("pyspark") is None:
        raise GtsenseError("--spark needs the extra `spark`. In gtsense's checkout: pip install '.[spark]'")
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=os.path.join(home, "bin") if home else None):
        raise GtsenseError(
            f"--spark needs Java, and {'JAVA_HOME' if home else 'PATH'} has none. {JAVA_REMEDY}"
        )


@contextmanager
def session(
    master: str, command: str, reported: Callable[[str], str | None] = lambda _: None
) -> Iterator[Any]:
    """`reported` finds a message for the user in a task's traceback. A caller's own session is used, and left open."""
    warnings.filterwarnings("ignore", ".*support pandas")  # our jobs use none
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    settings: dict[str, Any] = {f"spark.executorEnv.{name}": value for name, value in ONE_THREAD.items()}
    settings |= {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": str(sys.stderr.isatty())}
    settings["spark.app.name"] = f"gtsense {command}"
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings["spark.ui.enabled"] = "false"
    callers, on_ctrl_c = SparkSession.getActiveSession(), signal.getsignal(signal.SIGINT)
    try:
        spark = callers or SparkSession.builder.master(master).config(map=settings).getOrCreate()
    except (Py4JError, PySparkException) as error:
        raise GtsenseError(
            f"Spark did not start on {master!r}: {cause(error)}\n"
            f"MASTER is like local[4] or spark://host:7077. If that is right: {JAVA_REMEDY}"
        ) from error
    try:
        yield spark
    except (Py4JError, PySparkException) as error:
        message = reported(str(error)) or f"The Spark job failed: {cause(error)}"
        raise GtsenseError(message) from error
    finally:
        if not callers:
            spark.stop()
        if signal.getsignal(signal.SIGINT) != on_ctrl_c:  # Spark's handler fails once it has stopped
            signal.signal(signal.SIGINT, on_ctrl_c)


def cause(error: Exception) -> str:
    """The innermost of the Java and Python errors in a trace."""
    causes = re.findall(r"\b\w+(?:Error|Exception): (?!Traceback)(.+)", str(error))
    return causes[-1] if causes else str(error).strip().partition("\n")[0]
