"""Runs the benchmarks that are named, or all, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

names = sys.argv[1:] or [
    path.stem
    for path in sorted(Path(__file__).parent.glob("[!_]*.py"))
    if '__name__ == "__main__"' in path.read_text()
]
failed = []
for name in names:
    print(f"\n## {name}", flush=True)
    command = [sys.executable, "-m", f"tests.benchmarks.{name}"]
    if subprocess.run(command, check=False).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
