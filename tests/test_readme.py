"""Runs the README's examples as they are written, but for the port."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
EXAMPLES = [
    (language, code)
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    if "pip install" not in code
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES, ids=[code.split("\n")[0][:40] for _, code in EXAMPLES])
def test_an_example_finds_the_balance(server, reader, tmp_path, language, code):
    tools = Path(sys.executable).parent
    env = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}", "OPENAI_API_KEY": "none"}
    if "qcuegraph sample" not in code:
        subprocess.run([tools / "qcuegraph", "sample"], cwd=tmp_path, check=True)
    runner = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
    run = subprocess.run(
        [*runner, code.replace("http://127.0.0.1:8000", server.url)],
        cwd=tmp_path,
        env=env,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert "$963.60" in run.stdout
