"""Runs other programs."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter


class Failure(Exception):
    """A message for the user."""


@dataclass
class Outcome:
    stdout: str
    stderr: str
    seconds: float


def run(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Outcome:
    words = [str(word) for word in command]
    # Or the original loops could pass for Sluice's.
    inherited = {name: value for name, value in os.environ.items()
                 if name not in ("SLUICE_OFFLOAD", "SLUICE_REPORT")}
    start = perf_counter()
    try:
        result = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                errors="replace", env={**inherited, **(environment or {})})
    except OSError as error:
        raise Failure(f"cannot run '{words[0]}': {error.strerror}") from error
    if result.returncode:
        raise Failure(f"'{shlex.join(words)}' ended with status {result.returncode}\n"
                      + result.stderr[-2000:].rstrip())
    return Outcome(result.stdout, result.stderr, perf_counter() - start)


def show_progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
