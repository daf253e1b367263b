"""Holds the output of dump_tables, on stdin, to the headers or to libseccomp."""
import ctypes
import os
import sys

import headers

# Added to Linux after the oldest headers that the tests run with (6.1), or in no header at all.
NEWER_CALLS = """cachestat fchmodat2 statmount listmount setxattrat getxattrat listxattrat
removexattrat open_tree_attr file_getattr file_setattr""".split()
NEWER = set("""
AT_EXECVE_CHECK AT_HANDLE_CONNECTABLE AT_HANDLE_FID AT_HANDLE_MNT_ID_UNIQUE BCACHEFS_SUPER_MAGIC
CLONE_AUTOREAP CLONE_EMPTY_MNTNS CLONE_NNP CLONE_PIDFD_AUTOKILL FALLOC_FL_WRITE_ZEROES
FAN_MARK_MNTNS FAN_MNT_ATTACH FAN_MNT_DETACH FAN_PRE_ACCESS FAN_REPORT_FD_ERROR FAN_REPORT_MNT
FSCONFIG_CMD_CREATE_EXCL FSMOUNT_NAMESPACE FS_IOC_GETFSSYSFSPATH FS_IOC_GETFSUUID FS_IOC_GETLBMD_CAP
FS_IOC_SHUTDOWN F_CREATED_QUERY F_DUPFD_QUERY F_GETDELEG F_SEAL_EXEC F_SETDELEG GUEST_MEMFD_MAGIC
IORING_ENTER_ABS_TIMER IORING_ENTER_EXT_ARG_REG IORING_ENTER_NO_IOWAIT IORING_OP_BIND
IORING_OP_EPOLL_WAIT IORING_OP_FIXED_FD_INSTALL IORING_OP_FTRUNCATE IORING_OP_FUTEX_WAIT
IORING_OP_FUTEX_WAITV IORING_OP_FUTEX_WAKE IORING_OP_LISTEN IORING_OP_NOP128 IORING_OP_PIPE
IORING_OP_READV_FIXED IORING_OP_READ_MULTISHOT IORING_OP_RECV_ZC IORING_OP_URING_CMD128
IORING_OP_WAITID IORING_OP_WRITEV_FIXED IORING_REGISTER_BPF_FILTER IORING_REGISTER_CLOCK
IORING_REGISTER_CLONE_BUFFERS IORING_REGISTER_MEM_REGION IORING_REGISTER_NAPI
IORING_REGISTER_PBUF_STATUS IORING_REGISTER_QUERY IORING_REGISTER_RESIZE_RINGS
IORING_REGISTER_SEND_MSG_RING IORING_REGISTER_USE_REGISTERED_RING IORING_REGISTER_ZCRX_CTRL
IORING_REGISTER_ZCRX_IFQ IORING_SETUP_CQE_MIXED IORING_SETUP_HYBRID_IOPOLL IORING_SETUP_NO_MMAP
IORING_SETUP_NO_SQARRAY IORING_SETUP_REGISTERED_FD_ONLY IORING_SETUP_SQE_MIXED
IORING_SETUP_SQ_REWIND IORING_UNREGISTER_NAPI IPPROTO_AGGFRAG IPPROTO_SMC IP_LOCAL_PORT_RANGE
IP_PROTOCOL LANDLOCK_CREATE_RULESET_ERRATA MAP_ABOVE4G MAP_DROPPABLE MFD_EXEC MFD_NOEXEC_SEAL
MOVE_MOUNT_BENEATH NULL_FS_MAGIC OPEN_TREE_NAMESPACE O_EMPTYPATH PIDFD_THREAD PID_FS_MAGIC
RWF_ATOMIC RWF_DONTCACHE RWF_NOAPPEND RWF_NOSIGNAL SCM_DEVMEM_DMABUF SCM_DEVMEM_LINEAR SCM_INQ
SCM_PIDFD SCM_TS_OPT_ID SOL_UDP SO_DEVMEM_DMABUF SO_DEVMEM_DONTNEED SO_DEVMEM_LINEAR SO_INQ
SO_PASSPIDFD SO_PASSRIGHTS SO_PEERPIDFD SO_RCVPRIORITY STATX_ATTR_WRITE_ATOMIC STATX_DIO_READ_ALIGN
STATX_MNT_ID_UNIQUE STATX_SUBVOL STATX_WRITE_ATOMIC ST_NOSYMFOLLOW ST_VALID TCP_AO_ADD_KEY
TCP_AO_DEL_KEY TCP_AO_GET_KEYS TCP_AO_INFO TCP_AO_REPAIR TCP_DELACK_MAX_US TCP_IS_MPTCP
TCP_RTO_MAX_MS TCP_RTO_MIN_US UNSHARE_EMPTY_MNTNS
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
