# shellcheck shell=bash
serve() { exec /usr/bin/python3 "$PROGRAMS/server.py"; }
fetch() { curl -sS --unix-socket socket "http://localhost/[1-$1]"; }
ask() { [[ $(fetch 1) == 2000 ]]; }
load() { ask && fetch 100 >/dev/null; }
