#!/usr/bin/env bash
# soak-python MINUTES   sample each Python as fast as possible, as code, threads and garbage die
set -euo pipefail

# shellcheck source=stress/runtimes/soak.sh
. "$SIGWALK_SOURCE/stress/runtimes/soak.sh" soak-python "$@"
programs=(/usr/bin/python3)
add_versions python
soak signals,wall,nativemem -B "$runtimes/python/pressure.py" 2 4
