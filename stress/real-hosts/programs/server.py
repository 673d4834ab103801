"""A web server on a Unix socket, with a thread for each connection."""

import http.server
import json
import socketserver


def count_orders() -> int:
    orders = [{"id": i, "items": [i, str(i)]} for i in range(2000)]
    return len(json.loads(json.dumps(sorted(orders, key=str))))


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        body = str(count_orders()).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


socketserver.ThreadingUnixStreamServer("socket", Handler).serve_forever()
