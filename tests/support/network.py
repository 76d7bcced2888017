"""What stands between processes: an address that can be moved to another server, and an HTTP proxy."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class Forwarder(socketserver.ThreadingTCPServer):
    """New connections go to `target_port`, as by a name that a failover moves. Old ones stay where they are."""

    daemon_threads = True
    request_queue_size = 128  # past the default of 5, a connection waits a second, which looks like a dead Redis

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), None)
        self.target_port, self.port = target_port, self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def finish_request(self, caller, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.target_port)) as target:
            self.greet(caller)
            while True:
                for source in select.select([caller, target], [], [])[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    (target if source is caller else caller).sendall(data)

    def greet(self, caller):
        pass

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class TunnellingProxy(Forwarder):
    """Notes each CONNECT, and joins it to `target_port` whatever host it names."""

    def __init__(self, target_port):
        self.asked = []
        super().__init__(target_port)

    def greet(self, caller):
        self.asked.append(caller.recv(1 << 16).decode())
        caller.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
