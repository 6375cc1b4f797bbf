"""A proxy on loopback before the API server, which fails at chosen moments as a dying API server does by chance."""
import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cluster import NETWORK_ERRORS, Api


class Relay(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, token: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.token = token
        self.is_down = False
        self.lagging = ""  # The kind whose watch stands still.
        self.doomed = ""  # The end of the path of the next write whose reply is to be lost.
        self.changed = threading.Condition()
        self.may_hang_up = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def let_lag(self, kind: str) -> None:
        with self.changed:
            self.lagging = kind
            self.changed.notify_all()

    def close(self) -> None:
        self.is_down = True
        self.let_lag("")
        self.may_hang_up.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Relay

    def log_message(self, *_: object, **__: object) -> None:
        pass

    def forward(self) -> None:
        relay, path = self.server, self.path.split("?")[0]
        if relay.is_down:
            return
        is_doomed = bool(relay.doomed) and path.endswith(relay.doomed)
        if is_doomed:
            relay.doomed = ""
            relay.let_lag("pods" if path.endswith("/binding") else "resourceclaims")
        headers = {name: self.headers[name] for name in ("Accept", "Content-Type") if name in self.headers}
        upstream = Api().connection
        try:
            upstream.request(self.command, self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))),
                             headers | {"Authorization": f"Bearer {relay.token}"})
            reply = upstream.getresponse()
            if is_doomed:
                relay.may_hang_up.wait()
            else:
                self.copy(reply, path.split("/")[-1] if "watch=true" in self.path else None)
        except NETWORK_ERRORS:
            pass
        finally:
            upstream.close()

    def copy(self, reply: http.client.HTTPResponse, watched: str | None) -> None:
        relay = self.server
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.getheader("Content-Type", ""))
        self.end_headers()
        while (chunk := reply.read1()) and not relay.is_down:
            with relay.changed:
                relay.changed.wait_for(lambda: watched != relay.lagging)
            self.wfile.write(chunk)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward
