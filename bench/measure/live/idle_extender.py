"""An extender that does no work. It cuts its answer out of the request, so that Python's JSON is not timed.

Usage: idle_extender.py HOST:PORT all-nodes|one-node
"""
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Extender(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    calls = 0

    def answer(self, body: bytes) -> None:
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))

    def do_GET(self) -> None:
        self.answer(b'migsim_answers_total{outcome="chosen"} %d\n' % Extender.calls)

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        names = request[request.rindex(b"[") + 1:request.rindex(b"]")]
        if sys.argv[2] == "one-node":  # It spares the scheduler its scoring, as migsim does.
            names = names.partition(b",")[0]
        Extender.calls += 1
        self.answer(b'{"NodeNames":[%b]}' % names)


if __name__ == "__main__":
    host, port = sys.argv[1].split(":")
    ThreadingHTTPServer((host, int(port)), Extender).serve_forever()
