"""pressure.py SECONDS THREADS: plays every scene, in threads that come and go."""
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from scenes import SCENES

end = time.process_time() + float(sys.argv[1])
while time.process_time() < end:
    with ThreadPoolExecutor(int(sys.argv[2])) as pool:
        for played in [pool.submit(scene) for scene in SCENES * 4]:
            played.result()
print("pressure ok")
