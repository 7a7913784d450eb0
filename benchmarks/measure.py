"""Time and peak memory, of functions and of commands."""

import json
import subprocess
import sys
import time
import tracemalloc

EVIDSTAT = [sys.executable, "-m", "evidstat_cli"]

# A small go-between, since a child of this large process would inherit its peak memory.
_WATCHER = """
import json, resource, subprocess, sys, time
cap, command = int(sys.argv[1]), sys.argv[2:]
if cap:
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
start = time.perf_counter()
run = subprocess.run(command, capture_output=True, text=True)
if run.returncode:
    sys.exit(run.stderr)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024), run.stdout]))
"""


def timed(function, repeats=3):
    """The least time in seconds, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def allocated(function):
    """The peak of the bytes that a function allocates."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def command(words, repeats=1, cap=0):
    """The least time in seconds, the peak resident bytes and the output. `cap` bounds address space."""
    watcher = [sys.executable, "-c", _WATCHER, str(cap), *map(str, words)]
    return min(json.loads(subprocess.check_output(watcher)) for _ in range(repeats))
