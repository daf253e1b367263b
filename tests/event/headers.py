"""Asks each architecture's compiler what expressions are worth in its own headers."""
import os
import re
import subprocess

COMPILERS = {
    "x86_64": ["gcc"],
    # Without gcc-multilib nothing links asm/ into the 32-bit search path.
    "i386": ["gcc", "-m32", "-idirafter", "/usr/include/x86_64-linux-gnu"],
    "aarch64": ["aarch64-linux-gnu-gcc-12"],
}

KERNEL = """asm/unistd.h asm/stat.h asm/statfs.h asm/termbits.h asm/termios.h asm/ioctls.h
asm/signal.h asm/siginfo.h linux/errno.h linux/fcntl.h linux/fs.h linux/stat.h linux/mman.h
linux/openat2.h linux/close_range.h linux/memfd.h linux/falloc.h linux/fadvise.h linux/xattr.h
linux/magic.h linux/time.h linux/time_types.h linux/utime.h linux/poll.h linux/eventpoll.h
linux/inotify.h linux/fanotify.h linux/signalfd.h linux/timerfd.h linux/aio_abi.h linux/io_uring.h
linux/mount.h linux/sched.h linux/wait.h linux/seccomp.h linux/prctl.h linux/ptrace.h linux/bpf.h
linux/perf_event.h linux/landlock.h linux/pidfd.h linux/userfaultfd.h linux/fiemap.h linux/net.h
linux/netlink.h asm/socket.h linux/in.h linux/in6.h linux/tcp.h linux/resource.h""".split()

# The kernel exports no header for these parts of its interface.
LIBC = """sys/socket.h netinet/in.h netinet/tcp.h fcntl.h unistd.h dirent.h sys/eventfd.h
sys/mount.h sys/statvfs.h sys/un.h linux/sockios.h""".split()


def _compiler(arch):
    """$KERNEL_HEADERS names a directory of x86_64 headers to use instead of the system's."""
    root = os.environ.get("KERNEL_HEADERS")
    return COMPILERS[arch] + ([f"-I{root}", f"-I{root}/x86_64-linux-gnu"] if root else [])


def identifiers(arch, header):
    """The upper-case names of a header, its macros and enumerators among them."""
    text = subprocess.run(_compiler(arch) + ["-E", "-dD", "-P", "-xc", "-"], text=True, check=True,
                          input=f"#include <{header}>", capture_output=True).stdout
    return set(re.findall(r"\b[A-Z]\w+\b(?!\()", text))


def _compile(arch, headers, expressions):
    lines = [f"#include <{header}>" for header in headers] + ["#line 1 \"asked\""]
    lines += [f"const unsigned long long v{i} = {text};" for i, text in enumerate(expressions)]
    flags = ["-D_GNU_SOURCE", "-w", "-ftrack-macro-expansion=0", "-fno-zero-initialized-in-bss",
             "-fno-diagnostics-show-caret", "-S", "-o-", "-xc", "-"]
    return subprocess.run(_compiler(arch) + flags, input="\n".join(lines), text=True,
                          capture_output=True, check=False)


def _evaluate(arch, headers, expressions):
    result = _compile(arch, headers, expressions)
    if result.returncode:
        bad = {int(n) - 1 for n in re.findall(r"^asked:(\d+):\d+: error", result.stderr, re.M)}
        assert bad, result.stderr
        return _evaluate(arch, headers, [e for i, e in enumerate(expressions) if i not in bad])
    values = {}
    for index, body in re.findall(r"^v(\d+):\n((?:\t\.(?:quad|xword|long|zero)\t.*\n)+)",
                                  result.stdout, re.M):
        words = [0 if kind == "zero" else int(n) for kind, n in re.findall(r"(\w+)\t(\S+)", body)]
        value = words[0] if len(words) == 1 else words[0] % 2**32 + (words[1] << 32)
        values[expressions[int(index)]] = value % 2**64
    return values


def evaluate(arch, expressions):
    """Maps each expression to its value. Those that no header knows are left out."""
    expressions = sorted(set(expressions))
    values = _evaluate(arch, KERNEL, expressions)
    return values | _evaluate(arch, LIBC, [e for e in expressions if e not in values])
