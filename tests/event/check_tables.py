"""Holds the output of dump_tables, on stdin, to the headers or to libseccomp."""
import ctypes
import os
import sys

import headers

# Added to Linux after the oldest headers that the tests run with (6.1), or in no header at all.
NEWER_CALLS = """cachestat fchmodat2 statmount listmount setxattrat getxattrat listxattrat
removexattrat open_tree_attr file_getattr file_setattr""".split()
NEWER = set("""
FALLOC_FL_WRITE_ZEROES F_CREATED_QUERY F_DUPFD_QUERY F_SEAL_EXEC IORING_ENTER_ABS_TIMER
IORING_ENTER_EXT_ARG_REG IORING_OP_BIND IORING_OP_EPOLL_WAIT IORING_OP_FIXED_FD_INSTALL
IORING_OP_FTRUNCATE IORING_OP_FUTEX_WAIT IORING_OP_FUTEX_WAITV IORING_OP_FUTEX_WAKE IORING_OP_LISTEN
IORING_OP_PIPE IORING_OP_READV_FIXED IORING_OP_READ_MULTISHOT IORING_OP_RECV_ZC IORING_OP_WAITID
IORING_OP_WRITEV_FIXED IORING_SETUP_NO_MMAP IORING_SETUP_NO_SQARRAY IORING_SETUP_REGISTERED_FD_ONLY
MAP_DROPPABLE MFD_EXEC MFD_NOEXEC_SEAL PIDFD_THREAD RWF_ATOMIC RWF_DONTCACHE RWF_NOAPPEND SCM_PIDFD
SOL_UDP STATX_DIO_READ_ALIGN STATX_MNT_ID_UNIQUE STATX_SUBVOL STATX_WRITE_ATOMIC ST_NOSYMFOLLOW
ST_VALID
LANDLOCK_CREATE_RULESET_ERRATA
""".split())
NEWER |= {f"__NR_{name}" for name in NEWER_CALLS}


def against_headers(arch, claims):
    actual = headers.evaluate(arch, [expression for expression, _ in claims])
    for expression, value in claims:
        if expression not in actual:
            if value != -1 and expression not in NEWER:
                yield f"{expression} is in no header"
        # The headers give some 32-bit values as negative ints.
        elif value not in (actual[expression], actual[expression] - 2**64 + 2**32):
            yield f"{expression} is {actual[expression]}, not {value}"


def libseccomp_calls(arch):
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_syscall_resolve_num_arch.restype = ctypes.c_char_p
    token = library.seccomp_arch_resolve_name(b"x86" if arch == "i386" else arch.encode())
    names = {n: library.seccomp_syscall_resolve_num_arch(token, n) for n in range(1024)}
    return {name.decode(): number for number, name in names.items() if name}


def against_libseccomp(arch, claims):
    table = {name[5:]: value for name, value in claims if name.startswith("__NR_")}
    with open(os.path.join(os.environ["SOURCE_DIR"], "syscalls/not-io.txt")) as file:
        not_io = {word for line in file for word in line.split("#")[0].split()}
    known = libseccomp_calls(arch)
    assert len(known) > 250
    for name, number in known.items():
        if (name in table) == (name in not_io):
            yield f"{name} must be in exactly one of calls.def and not-io.txt"
        elif table.get(name, number) != number:
            yield f"{name} is {number}, not {table[name]}"


def main():
    check, arch = sys.argv[1:]
    rows = [line.rstrip("\n").split("\t") for line in sys.stdin]
    claims = [(expression, int(value)) for name, expression, value in rows if name == arch]
    assert len(claims) > 1000
    faults = list({"headers": against_headers, "libseccomp": against_libseccomp}[check](arch, claims))
    sys.exit("\n".join(f"{arch}: {fault}" for fault in faults) or 0)


if __name__ == "__main__":
    main()
