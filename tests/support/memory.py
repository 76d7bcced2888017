"""Peak memory, from Linux's /proc."""

import re
from pathlib import Path

import pytest


class Memory:
    """How far the server's processes have grown since this was made, at their peaks and added up."""

    def __init__(self, server):
        if not Path("/proc/self/clear_refs").exists():
            pytest.skip("peak memory is read from /proc")
        self._server = server
        for pid in self._pids():
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # sets the peak to what is resident now
        self.start_mb = self._peak_mb()

    @property
    def growth_mb(self):
        return self._peak_mb() - self.start_mb

    def _pids(self):
        return [self._server.process.pid, *(child.pid for child in self._server.children())]

    def _peak_mb(self):
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in self._pids())
        return sum(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses) // 1024
