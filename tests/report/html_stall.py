"""A run with a stall: small writes to three logs, failed lookups, a 300 ms wait for a lock,
a copy, and a child that answers on a pipe. It exits with 3."""
import fcntl
import os
import time


def write_logs():
    for name in "a.log", "b.log", "c.log":
        fd = os.open(name, os.O_CREAT | os.O_WRONLY)
        for _ in range(1500):
            os.write(fd, b"x")
        os.close(fd)


def look_for_config():
    for _ in range(5):
        os.access("app.conf", os.R_OK)
    os.close(os.open("app.conf", os.O_CREAT | os.O_WRONLY))
    for _ in range(2):
        try:
            os.mkdir("app.conf")
        except FileExistsError:
            pass


def wait_for_lock():
    reader, writer = os.pipe()
    if not os.fork():
        fcntl.flock(os.open("db.lock", os.O_CREAT | os.O_WRONLY), fcntl.LOCK_EX)
        os.write(writer, b"held")
        # /proc/locks marks a waiter with an arrow.
        while f"-> FLOCK  ADVISORY  WRITE {os.getppid()} " not in open("/proc/locks").read():
            time.sleep(0.01)
        time.sleep(0.3)
        os._exit(0)
    os.read(reader, 4)
    fcntl.flock(os.open("db.lock", os.O_WRONLY), fcntl.LOCK_EX)
    os.wait()


write_logs()
look_for_config()
wait_for_lock()
os.sendfile(os.open("copy", os.O_CREAT | os.O_WRONLY), os.open("a.log", os.O_RDONLY), 0, 1000)
os._exit(3)
