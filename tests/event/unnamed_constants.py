"""Lists the constants that the kernel's headers define and dump_tables, on stdin, lacks."""
import re
import sys

import headers

# For each header, the names that can stand in a decoded argument.
FAMILIES = {
    "linux/fcntl.h": r"(O|AT|F|DN|LOCK)_.*",
    "linux/openat2.h": r"RESOLVE_.*",
    "linux/fs.h": r"(RWF|SEEK|RENAME|SYNC_FILE_RANGE|FS_IOC)_.*|FS_.*_FL|BLK[A-Z0-9]+|FI[A-Z]+",
    "linux/stat.h": r"STATX_.*",
    "linux/falloc.h": r"FALLOC_FL_.*",
    "linux/close_range.h": r"CLOSE_RANGE_.*",
    "linux/memfd.h": r"MFD_.*",
    "linux/magic.h": r".*_MAGIC(_V1)?",
    "linux/mman.h": r"(MAP|PROT|MREMAP)_.*",
    "asm/ioctls.h": r"(TC|TIOC|FIO)[A-Z0-9]+",
    "asm/termbits.h": r"B[0-9]+",
    "asm/socket.h": r"(SO|SCM)_.*",
    "linux/in.h": r"(IP|IPPROTO|MCAST)_.*",
    "linux/in6.h": r"IPV6_.*",
    "linux/tcp.h": r"TCP_.*",
    "linux/eventpoll.h": r"EPOLL.*",
    "linux/inotify.h": r"IN_.*",
    "linux/fanotify.h": r"FAN_.*",
    "linux/aio_abi.h": r"IOCB_.*",
    "linux/io_uring.h": r"IORING_(SETUP|ENTER|REGISTER|UNREGISTER|OP)_.*",
    "linux/mount.h": r"(MS|OPEN_TREE|MOVE_MOUNT|FSOPEN|FSMOUNT|FSPICK|FSCONFIG|MOUNT_ATTR)_.*",
    "linux/pidfd.h": r"PIDFD_(NONBLOCK|THREAD|AUTOKILL)",
    "linux/sched.h": r"(CLONE|UNSHARE)_.*",
    "linux/seccomp.h": r"SECCOMP_(FILTER_FLAG|SET|GET)_.*",
}

# Masks, sizes, limits, unions of other flags, second names, and values of what is not decoded.
NOT_SHOWN = re.compile(r"""
.*(__.*|_(MASK|SHIFT|LAST|MAX|SIZE_VER\d|SUPPORTED|SIZE))|.*_HUGE_.*|(FAN|IN)_ALL_.*
|AT_(FDCWD|RENAME_.*|STATX_SYNC_TYPE)|O_NDELAY|F_LINUX_SPECIFIC_BASE|LOCK_RW|MAP_TYPE|TIOCINQ
|FALLOC_FL_ALLOCATE_RANGE|SYNC_FILE_RANGE_WRITE_AND_WAIT|FS_BTREE_FL|(EXT[34]_SUPER|STACK_END)_MAGIC
|EPOLL_(IOC_TYPE|URING_WAKE)|(IN|FAN)_(CLOSE|MOVE)
|FAN_(ALLOW|AUDIT|DENY|INFO|ERRNO_BITS|(E|NO)PIDFD|NOFD|EVENT_(INFO|METADATA)_.*|RESPONSE_.*)
|FAN_(MARK_(INODE|IGNORE_SURV)|REPORT_DFID_NAME.*)
|IORING_REGISTER_(DST_REPLACE|SRC_REGISTERED|FILES_SKIP)
|MOUNT_ATTR_RELATIME|MS_(ACTIVE|BORN|KERNMOUNT|MGC_MSK|NOREMOTELOCK|NOSEC|NOUSER|SUBMOUNT|VERBOSE)
|(SO|SCM)_TIMESTAMP(ING|NS)?|SO_(DETACH_BPF|GET_FILTER|RCVTIMEO|SNDTIMEO)
|IP(V6)?_((DEFAULT|PMTUDISC|FL|PREFER|PRIORITY|TLV)_.*|RECVORIGDSTADDR|RECVRETOPTS)
|IPV6_FLOWINFO_(FLOWLABEL|PRIORITY)|MCAST_(IN|EX)CLUDE
|TCP_((ACCECN|AO_KEYF|CA|FLAG|MD5SIG_FLAG|MSS|NLA|RECEIVE)_.*|.*(MAXKEYLEN|_OFFSET|_NR|_BITS))
|TCP_(CM_INQ|(NO|RECV|SEND)_QUEUE|REPAIR_O(N|FF.*))
""", re.X)


def main():
    known = {line.split("\t")[1] for line in sys.stdin if line.startswith("x86_64\t")}
    assert len(known) > 1000
    names = set()
    for header, family in FAMILIES.items():
        found = {name for name in headers.identifiers("x86_64", header) if re.fullmatch(family, name)}
        assert found, header
        names |= {name for name in found - known if not NOT_SHOWN.fullmatch(name)}
    for name, value in sorted(headers.evaluate("x86_64", names).items()):
        print(name, hex(value))


if __name__ == "__main__":
    main()
