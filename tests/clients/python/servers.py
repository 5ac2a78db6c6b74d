"""Runs the built programs as a user would."""

import csv
import io
import os
import re
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import ridgeline

ROOT = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("RIDGELINE_BIN", ROOT / "build/bin"))


def wait_until(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := holds()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


class Server:
    """ridgeline-server on free loopback ports, ready to answer."""

    def __init__(self, *flags, address="127.0.0.1:0"):
        self.flags = [str(flag) for flag in flags]
        self.address, self.url = address, "127.0.0.1:0"
        self.start()

    def start(self):
        """Again, on the same ports."""
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        ports = ["--listen", self.address, "--metrics", self.url.removeprefix("http://")]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [BIN / "ridgeline-server", *self.flags, *ports, "--culler", "cpu"], stderr=log
            )

        def has_started():
            assert self.process.poll() is None, self.log()
            return re.search(r"serving address=(\S+) metrics=(\S+)/metrics", self.log())

        self.address, self.url = wait_until(has_started).groups()

    def log(self):
        return self._log.read_text()

    def metric(self, series):
        """0 for one that is not there yet."""
        with urllib.request.urlopen(f"{self.url}/metrics") as page:
            found = re.search(rf"^{re.escape(series)} (\S+)$", page.read().decode(), re.MULTILINE)
        return float(found[1]) if found else 0

    def stop(self):
        """Gracefully. The log stays until it is killed."""
        self.process.terminate()
        assert self.process.wait(60) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def client(self, **options):
        return ridgeline.Client(self.address, **options)

    def command(self, header, rows, *words):
        """What the `ridgeline` command, which has the C++ client, makes of a table."""
        table = "\n".join([header, *(",".join(map(str, row)) for row in rows)])
        words = [BIN / "ridgeline", *words, "-", "--server", self.address]
        output = subprocess.run(words, input=table, text=True, capture_output=True, check=True)
        return list(csv.DictReader(io.StringIO(output.stdout)))


def write_wall_world(folder, ridge_m=50):
    """Flat ground at 100 m from (0, 0) to (1010, 1010), with a ridge at x = 505 and a void."""
    heights = [[100 + ridge_m * (column == 50) for column in range(101)] for _ in range(101)]
    heights[10][90] = -9999
    header = "ncols 101\nnrows 101\nxllcorner 0\nyllcorner 0\ncellsize 10\nNODATA_value -9999\n"
    path = folder / "ground.asc"
    path.write_text(header + "\n".join(" ".join(map(str, row)) for row in heights) + "\n")
    return path
