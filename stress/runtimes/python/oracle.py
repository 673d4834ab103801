"""oracle.py LIBRARY WALKS: compares walks with the interpreter's own traces. See oracle.c."""
import collections
import ctypes
import faulthandler
import re
import signal
import sys
import tempfile
import threading

from scenes import SCENES

LIBRARY = ctypes.CDLL(sys.argv[1])
WALKS_LEFT = ctypes.c_int.in_dll(LIBRARY, "oracle_walks_left")
OWN_FRAME = re.compile(r'^  File "(.*)", line (\S+) in (.*)$', re.MULTILINE)
TRAMPOLINE = ("__init__", 0, "__init__")


def through_c(work):
    def from_c():
        work()

    LIBRARY.oracle_call(ctypes.CFUNCTYPE(None)(from_c))


def bounce():
    for _ in range(50):
        through_c(int)


def play(log):
    if LIBRARY.oracle_start(log.fileno()):
        raise OSError("the oracle did not start")
    while WALKS_LEFT.value > 0:
        for scene in [*SCENES, bounce]:
            through_c(scene)
    LIBRARY.oracle_stop()


def play_beside_a_thread(log):
    """The thread starts late, since one that waits for the GIL shows little."""
    walks = WALKS_LEFT.value
    WALKS_LEFT.value = walks * 3 // 4
    play(log)
    WALKS_LEFT.value = walks // 4
    thread = threading.Thread(target=play, args=(log,))
    thread.start()
    play(log)
    thread.join()


def as_faulthandler_prints(file, line, name):
    name = name.rpartition(".")[2].encode("ascii", "backslashreplace").decode()
    return file, int(line), name


def is_placed_rightly(rows):
    """Only through_c calls the library, and the library calls only from_c."""
    names = [row[-1].rpartition(".")[2] for row in rows]
    return all(
        (callee != "from_c" or caller == "oracle")
        and (callee != "oracle" or caller in ("through_c", "play", "oracle"))
        for callee, caller in zip(names, names[1:])
    )


def judge(record):
    stop, *lines = record.splitlines()
    if stop != "root" or "guess" in lines:
        return "marked"
    if "end" not in lines or "  ..." in lines:
        return "untraced"
    rows = [line.split("\t") for line in lines if line.startswith(("python\t", "oracle"))]
    ours = [as_faulthandler_prints(*row[1:]) for row in rows if row[0] == "python"]
    theirs = [
        (file, int(line) if line.isdigit() else 0, name)
        for file, line, name in OWN_FRAME.findall(record)
    ]
    theirs = [frame for frame in theirs if frame[::2] != TRAMPOLINE[::2]]
    if not is_placed_rightly(rows):
        return "wrong"
    # From 3.13, faulthandler gives up after a frame that has no line.
    if "  <invalid frame>" in lines and ours[: len(theirs)] == theirs:
        return "same as far as traced"
    if ours == theirs:
        return "same"
    # faulthandler still prints a frame that has been popped.
    return "popped" if ours == theirs[1:] else "wrong"


def main():
    WALKS_LEFT.value = int(sys.argv[2])
    with tempfile.TemporaryFile(buffering=0) as log:
        faulthandler.register(signal.SIGUSR1, log, all_threads=False)
        play_beside_a_thread(log)
        log.seek(0)
        records = log.read().decode(errors="replace").split("\nwalk\t")[1:]
    verdicts = collections.Counter()
    for record in records:
        verdict = judge(record)
        verdicts[verdict] += 1
        if verdict == "wrong" and verdicts[verdict] <= 3:
            print(record, file=sys.stderr)
    kinds = ("same", "same as far as traced", "popped", "marked", "untraced", "wrong")
    print(len(records), "walks:", ", ".join(f"{verdicts[kind]} {kind}" for kind in kinds))
    agreed = verdicts["same"] + verdicts["same as far as traced"]
    return verdicts["wrong"] > 0 or agreed < 0.97 * len(records) or not records


sys.exit(main())
