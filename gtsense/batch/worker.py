"""A worker process. It reads its orders and then chunks from a pipe, and ends when the pipe does.

Only the parent holds the other end, so a worker can't outlive it by more than one chunk.
"""

import os
import pickle
import signal
import sys
from contextlib import suppress

from gtsense.errors import GtsenseError


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent alone answers Ctrl-C
    requests, answers = sys.stdin.buffer, os.dup(1)
    os.dup2(2, 1)  # a library's stray print must not pass for an answer

    from gtsense.classifier import Classifier

    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError), open(answers, "wb") as pipe:
        folder, labeller = pickle.load(requests)
        classifier = None
        while True:
            chunk = pickle.load(requests)
            try:
                classifier = classifier or Classifier(folder, threads=1)
                answer = labeller.label(classifier, chunk)
            except (GtsenseError, OSError) as error:
                answer = error
            pipe.write(pickle.dumps(answer))
            pipe.flush()


if __name__ == "__main__":
    main()
