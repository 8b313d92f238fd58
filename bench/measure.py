"""Whole-process wall time and peak memory."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Run:
    """A command line. The program is a full path."""

    arguments: list[str]
    directory: Path
    stdin: str = os.devnull
    variables: dict[str, str] = field(default_factory=dict)
    # None takes 0 or 1, for a real repository that may have findings.
    status: int | None = 0

    def output(self, wrapper: tuple[str, ...] = ()) -> bytes:
        with open(self.stdin, "rb") as stdin:
            environment = os.environ | self.variables
            command = [*wrapper, *self.arguments]
            done = subprocess.run(
                command, cwd=self.directory, stdin=stdin, env=environment, capture_output=True, check=False
            )
        if done.returncode not in ((0, 1) if self.status is None else (self.status,)):
            raise SystemExit(f"{self.arguments} exited {done.returncode}:\n{done.stderr.decode()[:2000]}")
        return done.stdout

    def seconds(self) -> float:
        """One run. `posix_spawn` adds far less than `subprocess` does, which matters below a millisecond."""
        os.chdir(self.directory)
        environment = os.environ | self.variables
        files = [(os.POSIX_SPAWN_OPEN, 0, self.stdin, os.O_RDONLY, 0)]
        files += [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_WRONLY, 0) for number in (1, 2)]
        start = time.perf_counter()
        os.waitpid(os.posix_spawn(self.arguments[0], self.arguments, environment, file_actions=files), 0)
        return time.perf_counter() - start

    def megabytes(self) -> float:
        """By GNU time, since a child of this process would be charged with its memory too."""
        with tempfile.NamedTemporaryFile("r") as report:
            self.output(("/usr/bin/time", "-f", "%M", "-o", report.name))
            return int(report.read().split()[-1]) * 1024 / 10**6


def milliseconds(runs: list[Run], budget: float = 3.0) -> list[float]:
    """The median of each command. They take turns, so that a busy moment slows all alike."""
    samples: list[list[float]] = [[] for _ in runs]
    start = time.perf_counter()
    while len(samples[0]) < 3 or (len(samples[0]) < 500 and time.perf_counter() - start < budget):
        for run, times in zip(runs, samples, strict=True):
            times.append(run.seconds())
    return [statistics.median(times) * 1000 for times in samples]
