# Comparing iotrace's count of each call with strace's.

# The calls that iotrace traces by default, one a line.
default_calls() {
	iotrace --list | awk '$4 ~ /%/ && $4 !~ /%wait/ && ($4 !~ /%process/ || $4 ~ /%file/) { print $1 }'
}

# counts_equal_strace COMMAND...: leaves t.json, and the traced run's files in place/.
counts_equal_strace() {
	local expected
	expected=$(outcome strace -f --seccomp-bpf -qq -e signal=none -o ../strace.txt \
		-e "trace=$(default_calls | sed 's/^/?/' | paste -sd,)" "$@" | cksum)
	same "$(outcome iotrace -f -o ../t.json "$@" | cksum)" "$expected"
	diff <(sed -n 's/^{"type":"call".*"arch":"[a-z0-9_]*","name":"\([a-z0-9_]*\)".*/\1/p' t.json |
		sort | uniq -c) <(awk '
			/MAP_ANONYMOUS/ { next }
			$2 ~ /^[a-z0-9_]+\(/ { name[$1] = substr($2, 1, index($2, "(") - 1); count[name[$1]]++ }
			/= \? ERESTART/ { count[name[$1]]-- }
			END { for (call in count) printf "%7d %s\n", count[call], call }' strace.txt | sort -k2)
}
