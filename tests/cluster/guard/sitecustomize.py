"""Every Python process of the cluster tests loads this. It keeps their sockets on loopback."""

import os
import sys

_HOST = {
    "socket.bind": lambda arguments: arguments[1][0],
    "socket.connect": lambda arguments: arguments[1][0],
    "socket.sendto": lambda arguments: arguments[1][0],
    "socket.getaddrinfo": lambda arguments: arguments[0],
    "socket.gethostbyname": lambda arguments: arguments[0],
}


def _watch(event, arguments):
    if event in _HOST:
        host = _HOST[event](arguments)
        with open(os.environ["SOCKET_LOG"], "a") as log:
            print(event, host, file=log)
        if host != "127.0.0.1":
            raise PermissionError(f"{host} is not loopback")


if "SOCKET_LOG" in os.environ:
    sys.addaudithook(_watch)
