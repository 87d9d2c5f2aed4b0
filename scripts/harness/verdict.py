"""How a test script ends: what it did not run is never taken for a pass."""

import os
import sys
import unittest
from collections.abc import Collection
from typing import NoReturn

from harness.inputs import NO_SHARED

EXIT_SKIPPED = 77  # CTest shows it as skipped


def exit_status(failed: bool, skips: Collection[str]) -> int:
    """`skips` are the reasons. CI must lack nothing but ../shared, which users do not have."""
    for reason in sorted(set(skips)):
        print(f"skipped: {reason}")
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    if in_ci and set(skips) - {NO_SHARED}:
        print("FAIL: CI is set, so a skip is a failure")
        return 1
    return 1 if failed else EXIT_SKIPPED if skips else 0


def run_unit_tests() -> NoReturn:
    """Takes the place of unittest's own main function."""
    result = unittest.main(exit=False).result
    skips = [reason for _, reason in result.skipped]
    sys.exit(exit_status(not result.wasSuccessful() or not (result.testsRun or skips), skips))
