"""Runs one module of CPython's own tests, and prints each test's outcome."""

import sys
import unittest
from test import support


def main(module: str) -> None:
    support.verbose = 0  # or tests print their timings
    suite = unittest.defaultTestLoader.loadTestsFromName(f"test.{module}")
    result = unittest.TextTestRunner(stream=sys.stderr).run(suite)
    print(f"ran {result.testsRun}")
    for outcome in ("failures", "errors", "skipped"):
        for test, _ in getattr(result, outcome):
            print(outcome, test.id())


if __name__ == "__main__":
    main(sys.argv[1])
