# Holds --format strace to the file that $STRACE writes.
STRACE=(strace)

# Makes one line of a split call, padded as if it had never been split.
join_halves() {
	awk '
		sub(/ <unfinished \.\.\.>$/, "") { start[$1] = $0; next }
		match($0, /<\.\.\. [a-z0-9_]+ resumed>/) {
			$0 = start[$1] substr($0, RSTART + RLENGTH)
			sub(/\) += /, ") = ")
		}
		match($0, /^[0-9]+ +/) { $0 = "PID " substr($0, RLENGTH + 1) }
		{ print }' "$1"
}

# Takes out pids, addresses, times, temporary names and the order of the lines. The padding
# goes too, since it depends on their widths.
normalise() {
	join_halves "$1" | sed -E -e 's/\) += /) = /; s/0x[0-9a-f]{6,}/ADDRESS/g' \
		-e 's/(si_pid=|GMfifo|parent_tid=\[|pipe:\[|\/proc\/)[0-9]+/\1/g; s/(si_[us]time=)[^,}]*/\1/g' \
		-e '/^PID (v?fork|clone3?)\(/s/= [0-9]+$/= PID/' \
		-e 's/(tmp_obj_|\.git\/t)[[:alnum:]]{6}([">])/\1\2/g' | sort
}

# in_copy COMMAND...: runs it in a new copy of the directory `project`.
in_copy() {
	rm -rf run
	cp -a project run
	(cd run && "$@" </dev/null >../stdout 2>../stderr)
}

# same_file_as_strace OPTION... COMMAND...
same_file_as_strace() {
	in_copy "${STRACE[@]}" -f -o ../theirs "$@"
	in_copy iotrace --format strace -f -o ../ours "$@"
	[ "$(wc -l <theirs)" -gt 20 ]
	diff <(normalise theirs) <(normalise ours)
}

make_project() {
	mkdir -p project/sub
	seq 5000 >project/sub/numbers
	printf '\0\1\377' >'project/sub/odd "name" é'
	ln -s numbers project/sub/link
	echo 'int one;' | tee project/a.c >project/b.c
	printf 'CFLAGS = -pipe\nall: a.o b.o\n' >project/Makefile
	find project -exec touch -h -d 2020-01-02T03:04:05 {} +
}

tar_is_exact() {
	same_file_as_strace "$@" -e trace=%file,%desc,%network,%process \
		tar --numeric-owner -cf all.tar sub
}

git_is_exact() {
	need git
	export GIT_AUTHOR_DATE=2020-01-02T03:04:05Z GIT_COMMITTER_DATE=2020-01-02T03:04:05Z
	# The index holds inode numbers and times, and so the objects' buffers are left out.
	same_file_as_strace "$@" -s 0 -e trace=%file,%desc,clone,clone3,vfork,exit_group -e signal=none \
		sh -c 'git init -q && git add . &&
			git -c user.name=a -c user.email=a@example.org -c maintenance.auto=false commit -qm first'
}

build_is_exact() {
	need make cc
	# How make waits, and how much each read of a pipe gets, is a matter of timing.
	same_file_as_strace "$@" -e trace=%file,clone,clone3,vfork,exit_group,mmap,lseek -e signal=none \
		make -s -j2
}

threads_are_exact() {
	need cc
	cc -pthread -o project/threads -xc - <<-'END'
		#include <fcntl.h>
		#include <pthread.h>
		#include <unistd.h>
		static void *work(void *fd) {
			for (int i = 0; i < 300; i++)
				pwrite((long)fd, &i, sizeof(i), i);
			return 0;
		}
		int main(void) {
			pthread_t threads[3];
			for (int i = 0; i < 3; i++)
				pthread_create(&threads[i], 0, work, (void *)(long)creat("out", 0600));
			for (int i = 0; i < 3; i++)
				pthread_join(threads[i], 0);
		}
	END
	same_file_as_strace "$@" -e trace=%file,%desc,%process ./threads
}
