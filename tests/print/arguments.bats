#!/usr/bin/env bats
# Flags under their call's own names, structs behind pointers, and malformed arguments.

load ../common

setup() {
	common_setup
	iotrace -v -e trace=all -e status=successful,failed -o lines -o lines.json -o t.bin \
		odd_arguments >told
}

# shows CALL TEXT...
shows() {
	local call=$1 text
	shift
	for text; do
		contains "$(grep "^\(\[pid *[0-9]*\] \)\?$call(" lines)" "$text"
	done
}

@test "a bit has the name that its call gives it" {
	shows name_to_handle_at ', AT_HANDLE_FID)'
	shows unlinkat ', AT_REMOVEDIR)'
	shows fchownat ', 0x200 /* AT_??? */)'
	shows execveat ', AT_EXECVE_CHECK)'
	shows pwritev2 ', RWF_NOSIGNAL)'
	shows fanotify_mark ', FAN_MARK_ADD|FAN_MARK_MNTNS,'
	shows io_uring_register ', IORING_REGISTER_PBUF_STATUS|IORING_REGISTER_USE_REGISTERED_RING,'
	shows ioctl '_IOC(_IOC_READ|_IOC_WRITE, 0x7a, 0x55, 0x10), 0x8)' 'BLKDISCARD, [512, 1024])' \
		'TIOCMBIS, [TIOCM_DTR|TIOCM_RTS])'
}

@test "statx shows only the fields that were filled" {
	shows statx stx_mtime=
	lacks "$(grep 'statx(' lines)" stx_btime
	same "$(calls lines.json 'map(select(.name == "statx").args.statxbuf | has("stx_btime"))')" '[false]'
}

@test "a malformed argument is shown as it is" {
	shows clone3 'exit_signal=4294967313,'
	shows connect "sun_path=\"$(printf 'a%.0s' {1..108})\"}, 120)"
	shows sendmsg 'msg_iov=NULL, msg_iovlen=0, msg_control=[{cmsg_len=4, cmsg_level=SOL_SOCKET, cmsg_type=SCM_RIGHTS}]'
}

@test "the readable part of a bad array is shown" {
	shows writev '[{iov_base="ab", iov_len=2}, ... /* unreadable */], 2) = -1 EFAULT'
	shows sendmsg 'msg_iov=[{iov_base="ab", iov_len=2}, ... /* unreadable */], msg_iovlen=2'
	shows ppoll '[{fd=99, events=POLLIN}, ... /* unreadable */], 2,'
	shows execve '"/", ["first", ...], NULL)'
}

@test "iocbs, signal masks, rusage, siginfo and control messages are structs" {
	shows io_submit '[{aio_data=0x7, aio_lio_opcode=IOCB_CMD_PREAD, aio_fildes=99, aio_buf=0x1000, aio_nbytes=5, aio_offset=9}, NULL])'
	shows pselect6 '{sigmask=[USR1], sigsetsize=8})'
	shows wait4 "$(grep ru_minflt told)"
	shows waitid '{si_signo=SIGCHLD, si_code=CLD_EXITED, si_pid=' 'si_status=4}'
	shows rt_sigqueueinfo 'si_code=SI_QUEUE,' 'si_int=7, si_ptr=0x7}'
	shows rt_sigtimedwait '{si_signo=SIGUSR1, si_code=SI_QUEUE,'
	shows recvmsg "$(grep cmsg_type told)" \
		'cmsg_data={ipi_ifindex=if_nametoindex("lo"), ipi_spec_dst=inet_addr("127.0.0.1"), ipi_addr=inet_addr("127.0.0.1")}'
	same "$(calls lines.json 'map(select(.name == "waitid").args.infop.si_status)')" '[4]'
}

@test "a saved trace shows them all alike" {
	iotrace replay -v t.bin | diff lines -
	iotrace replay --json t.bin | diff lines.json -
}
