"""Runs independent builds at the same time."""

import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path


def in_parallel(jobs: Sequence[Callable[[], Path]]) -> list[Path]:
    """Run a job on each processor at a time. Plain threads: importing an executor would double a warm hit."""
    results: dict[int, Path] = {}
    failures: dict[int, Exception] = {}
    pending = iter(enumerate(jobs))

    def work() -> None:
        for index, job in pending:
            try:
                results[index] = job()
            except Exception as error:
                failures[index] = error

    width = min(len(jobs), len(os.sched_getaffinity(0)))
    threads = [threading.Thread(target=work, daemon=True) for _ in range(width - 1)]
    for thread in threads:
        thread.start()
    work()
    for thread in threads:
        thread.join()
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(jobs))]
