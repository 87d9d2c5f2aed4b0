"""Run a test program, and count its skips as a script's are counted. cmocka exits with 0 after one.

Usage: judge.py PROGRAM [ARGUMENT...]
"""

import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

from harness.verdict import EXIT_SKIPPED, exit_status

skips = []
with subprocess.Popen(
    sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="backslashreplace"
) as program:
    for line in program.stdout:
        print(line, end="", flush=True)
        skips += re.findall(r"^\[  SKIPPED \] (\w+)$", line)
if program.returncode == EXIT_SKIPPED:
    skips.append(Path(sys.argv[1]).name)
elif program.returncode:
    print(f"FAIL: status {program.returncode}")
sys.exit(exit_status(program.returncode not in (0, EXIT_SKIPPED), skips))
