"""A redis server on loopback, which is traced, and the client that times it, which is not."""

import socket
import subprocess
import time
from pathlib import Path

HOST = "127.0.0.1"
LOG = "redis.log"
REQUESTS = 10_000  # of each of SET and GET


def server(_inputs: Path) -> list[str]:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        port = probe.getsockname()[1]
    return ["redis-server", "--bind", HOST, "--save", "", "--logfile", LOG, "--port", str(port)]


def client(process: "subprocess.Popen[bytes]", command: list[str], work: Path, timeout: float) -> float:
    """Returns the seconds that the requests took, and tells the server to end."""
    deadline = time.monotonic() + timeout
    log = work / LOG
    # Only the server's own log proves that the port is its own.
    while not log.exists() or "Ready to accept" not in log.read_text(errors="replace"):
        if process.poll() is not None:
            raise OSError("redis-server ended before it was ready")
        if time.monotonic() > deadline:
            raise subprocess.TimeoutExpired(command, timeout)
        time.sleep(0.01)

    address = ["-h", HOST, "-p", command[-1]]
    table = subprocess.run(["redis-benchmark", *address, "-n", str(REQUESTS), "-t", "set,get", "--csv"],
                           check=True, capture_output=True, text=True, timeout=timeout).stdout
    subprocess.run(["redis-cli", *address, "shutdown", "nosave"], check=True, timeout=timeout)
    return sum(REQUESTS / float(line.split(",")[1].strip('"')) for line in table.splitlines()[1:])
