"""Shares work among processes that the method named on the command line starts."""

import multiprocessing.forkserver
import sys


def squares(limit: int) -> int:
    return sum(i * i % 7 for i in range(limit))


if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(3) as pool:
        print(sys.argv[1], sum(pool.map(squares, [1_000_000] * 12)))
        pool.close()
        pool.join()
    # Nothing else waits for the fork server, whose CPU time would then be charged to no parent.
    multiprocessing.forkserver._forkserver._stop()
