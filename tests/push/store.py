"""Stands in for Pyroscope's /ingest on loopback, at the address in `url`, until its input ends.

Each request takes the first line of the file `script`, and a line that ends in * is never used up.
With no line, or 200, the profile goes to got/N.pprof. Any other number is the status to answer with.
`drop` hangs up, and `hold` makes the file `holding` and takes the profile once `go` exists.
Every request adds a line to `log`.
"""
import gzip
import os
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

SERIES = r"[\w./-]+(\{([A-Za-z_][\w.]*=[^,{}]+,?)*\})?"
lock = threading.Lock()


def next_step():
    script = Path("script")
    steps = script.read_text().split() if script.exists() else []
    if steps and not steps[0].endswith("*"):
        script.write_text("\n".join(steps[1:]))
    return steps[0].rstrip("*") if steps else "200"


def is_well_formed(path, query, body):
    return (path == "/ingest" and query.get("format") == "pprof"
            and re.fullmatch(SERIES, query.get("name", ""))
            and 10**9 < int(query["from"]) < int(query["until"]) < 10**10
            and gzip.decompress(body))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        body = self.rfile.read(int(self.headers["Content-Length"]))
        who = f"{self.headers['Authorization']} {self.headers['X-Scope-OrgID']}"
        with lock, open("log", "a") as log:
            step = next_step() if is_well_formed(url.path, query, body) else "400"
            print(step, query["name"], query["from"], query["until"], who, file=log)
        if step == "drop":
            return
        if step == "hold":
            Path("holding").touch()
            while not Path("go").exists():
                time.sleep(0.01)
        status = 200 if step == "hold" else int(step)
        with lock:
            if status == 200:
                Path(f"got/{len(os.listdir('got'))}.pprof").write_bytes(body)
        self.send_response(status)
        self.end_headers()
        if status != 200:
            self.wfile.write(f"no profile from\n{who}".encode())

    def log_message(self, *_):
        pass


os.mkdir("got")
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
Path("url").write_text(f"http://127.0.0.1:{server.server_port}")
print("ready", flush=True)
sys.stdin.read()
os._exit(0)
