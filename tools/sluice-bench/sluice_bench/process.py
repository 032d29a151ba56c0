"""Runs other programs."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any


class Failure(Exception):
    """A message for the user."""


@dataclass
class Outcome:
    stdout: str
    stderr: str
    seconds: float
    # The lines of SLUICE_REPORT.
    regions: list[dict[str, Any]]


def run(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Outcome:
    words = [str(word) for word in command]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        start = perf_counter()
        try:
            result = subprocess.run(
                words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
                env={**os.environ, **(environment or {}), "SLUICE_REPORT": str(report)})
        except OSError as error:
            raise Failure(f"cannot run '{words[0]}': {error.strerror}") from error
        seconds = perf_counter() - start
        if result.returncode:
            raise Failure(f"'{shlex.join(words)}' ended with status {result.returncode}\n"
                          + result.stderr[-2000:].rstrip())
        lines = report.read_text().splitlines() if report.exists() else []
    return Outcome(result.stdout, result.stderr, seconds, [json.loads(line) for line in lines])


def show_progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
