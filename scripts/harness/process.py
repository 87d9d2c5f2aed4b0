"""Running commands, and saying clearly why one failed."""

import argparse
import itertools
import shlex
import signal
import subprocess
import sys
import unittest
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

Command = Sequence[str | Path]

TIMEOUT_SECONDS = 300.0
SHOWN_CHARACTERS = 2000


class Failure(Exception):
    """A command failed, or gave the wrong result."""


class Unavailable(unittest.SkipTest):
    """An input or tool is missing, so the test is skipped. See verdict.py."""


class Inapplicable(Exception):
    """A check has no meaning for this target, form or input, whatever is installed."""


def quote(command: Command) -> str:
    return shlex.join(map(str, command))


def attempt(
    command: Command, cwd: Path | None = None, timeout: float = TIMEOUT_SECONDS
) -> subprocess.CompletedProcess[str]:
    """Run a command to its end, whatever its exit status."""
    try:
        return subprocess.run(
            command,
            cwd=cwd,
            timeout=timeout,
            check=False,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="backslashreplace",
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"no end after {timeout:g} s: {quote(command)}") from None
    except OSError as error:
        raise Failure(f"cannot start {command[0]}: {error.strerror}") from None


def run(command: Command, cwd: Path | None = None, timeout: float = TIMEOUT_SECONDS) -> str:
    """Run a command that must succeed, and return what it prints."""
    result = attempt(command, cwd, timeout)
    if result.returncode != 0:
        status = result.returncode
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        details = (result.stderr or result.stdout[-SHOWN_CHARACTERS:])[:SHOWN_CHARACTERS]
        raise Failure(f"{cause}: {quote(command)}\n{details}".rstrip())
    return result.stdout


def expect_output(
    command: Command, expected: str, cwd: Path | None = None, timeout: float = TIMEOUT_SECONDS
) -> None:
    """Run a command that must succeed and print exactly `expected`."""
    lines = run(command, cwd, timeout).splitlines(keepends=True)
    pairs = itertools.zip_longest(lines, expected.splitlines(keepends=True))
    for number, (got, wanted) in enumerate(pairs, 1):
        if got != wanted:
            raise Failure(f"wrong output: {quote(command)}\nline {number}: {got!r}, not {wanted!r}")


def parse_with_options(
    parser: argparse.ArgumentParser,
) -> tuple[argparse.Namespace, tuple[str, ...]]:
    """This script's own arguments, and the words after --, which are meant for phial."""
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    return parser.parse_intermixed_args(words[:split]), tuple(words[split + 1 :])


def some_of(choices: Collection[str], others: Collection[str] = ()) -> Callable[[str], list[str]]:
    """The type of an argument that joins some of the choices by commas, or is "all".

    The others may be named too, but "all" leaves them out.
    """
    known = dict.fromkeys([*choices, *others])

    def parse(text: str) -> list[str]:
        chosen = list(choices) if text == "all" else text.split(",")
        if not set(chosen) <= set(known):
            raise argparse.ArgumentTypeError(f"choose from {', '.join(known)}, or all")
        return chosen

    return parse
