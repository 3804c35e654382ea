"""Tries hosts from inside a sandbox, in each way that a program might, and writes down the ways that worked."""

import json
import os
import socket
import sys
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit


def by_proxy(name, port):
    with urllib.request.urlopen(f"http://{name}:{port}/", data=b" whole", timeout=20) as answer:
        return answer.read() == b"served whole"


def by_tunnel(name, port):
    with socket.create_connection(("127.0.0.1", urlsplit(os.environ["HTTPS_PROXY"]).port), 20) as connection:
        connection.sendall(f"CONNECT {name}:{port} HTTP/1.1\r\nHost: {name}\r\n\r\n".encode())
        return b" 200 " in connection.recv(1000) and is_served(connection, name)


def directly(name, port):
    with socket.create_connection((name, port), 20) as connection:
        return is_served(connection, name)


def is_served(connection, name):
    connection.sendall(f"GET / HTTP/1.0\r\nHost: {name}\r\n\r\n".encode())
    return b"served" in connection.makefile("rb").read()


def abstract():
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect("\0remit-test")
        return True


def works(way, *arguments):
    try:
        return way(*arguments)
    except (OSError, KeyError):
        return False


result, *targets = sys.argv[1:]
ways = {"abstract": ["directly"] if works(abstract) else []}
for target in targets:
    name, _, port = target.rpartition(":")
    ways[target] = [way.__name__ for way in (by_proxy, by_tunnel, directly) if works(way, name, int(port))]
Path(result).write_text(
    json.dumps({"reached": {target: ways[target] for target in ways if ways[target]}, "env": dict(os.environ)})
)
