"""Measures the installed wheel at one size: its time over the Go library's, and its memory over many calls.

usage: benchmark.py [CALL_COUNT [BACKEND [WIDTH]]]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import chiaro
import numpy as np
from frames import generate_frame


def read_resident_mebibytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def main(call_count: int, backend: str, width: int) -> None:
    depth, image, camera, _ = generate_frame(width, width * 3 // 4)
    # Without steps the solver's time is short, so that its variance does not hide the wrapper's.
    milliseconds, memory = [], []
    for _ in range(call_count):
        start = time.perf_counter()
        _ = chiaro.refine(depth, image, camera, backend=backend, energy="wu", iterations=0).depth
        milliseconds.append(1000 * (time.perf_counter() - start))
        memory.append(read_resident_mebibytes())
    with tempfile.TemporaryDirectory() as directory:
        np.save(f"{directory}/depth.npy", depth)
        np.save(f"{directory}/image.npy", image)
        flags = ["--camera=" + ",".join(map(str, camera)), f"--backend={backend}", "--energy=wu", "--iterations=0", "--runs=51", "--json"]
        report = json.loads(subprocess.check_output([sys.executable, "-m", "chiaro", "bench", directory, *flags]))
    stages = {stage["name"]: stage["median_ms"] for stage in report["stages"]}
    print(f"{report['backend']}: Python {statistics.median(milliseconds):.2f} ms")
    print(f"Go: decoding {stages['read files']:.2f} ms and pipeline {stages['pipeline']:.2f} ms")
    print("peak MiB in each tenth of the calls:", *(f"{part.max():.0f}" for part in np.array_split(memory, 10)))


if __name__ == "__main__":
    arguments = sys.argv[1:] + ["1000", "auto", "640"][len(sys.argv) - 1 :]
    main(int(arguments[0]), arguments[1], int(arguments[2]))
