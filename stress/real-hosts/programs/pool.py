"""Shares work among processes that the method named on the command line starts."""

import gc
import multiprocessing.forkserver
import multiprocessing.resource_tracker
import sys


def squares(limit: int) -> int:
    return sum(i * i % 7 for i in range(limit))


def share_work(method: str) -> int:
    pool = multiprocessing.get_context(method).Pool(3)
    total = sum(pool.map(squares, [1_000_000] * 12))
    pool.close()
    pool.join()
    return total


if __name__ == "__main__":
    print(sys.argv[1], share_work(sys.argv[1]))
    gc.collect()
    # Nothing else waits for these helpers, whose CPU time would then be charged to no parent.
    multiprocessing.forkserver._forkserver._stop()
    multiprocessing.resource_tracker._resource_tracker._stop()
