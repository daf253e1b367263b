#!/usr/bin/env bats
# The option list, --help, the manual and the completions say the same.

load ../common

# options [COMMAND]: every spelling that it takes.
options() {
	iotrace --complete "$@" - | cut -f 1 | sort -u
}

# page NAME...: as plain text.
page() {
	(cd "$SOURCE_DIR/man" && mandoc -T ascii -O width=200 "$@") | sed 's/.\x08//g'
}

flags_in() {
	grep -o -E '(^|[ [(|,])--?[a-zA-Z0][a-zA-Z0-9-]*' | sed 's/^[^-]//' | sort -u
}

# bash_completes LINE
bash_completes() {
	# shellcheck disable=SC2016
	bash -c '
		source "$SOURCE_DIR/completion/iotrace.bash"
		COMP_LINE=$1 COMP_POINT=${#1}
		read -r -a COMP_WORDS <<<"${1//=/ = }"
		[[ $1 != *" " ]] || COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_iotrace iotrace
		printf "%s\n" "${COMPREPLY[@]}"' bash "$1" | sort | xargs
}

@test "the completion offers every row of the option list" {
	rows=$(sed -n -E 's/^OPTION\([^,]*, "([^"]*)".*/--\1/p' "$SOURCE_DIR/src/cli/options.def" | sort -u)
	contains "$rows" --slower-than
	same "$({ options && options replay && options report && options compare; } | grep '^--' | sort -u)" "$rows"
}

@test "the manual has every option of every command" {
	need mandoc
	same "$(comm -23 <(options) <(page iotrace.1 | flags_in))" ""
	same "$(comm -23 <(options replay) <(page iotrace{,-replay,-execute}.1 | flags_in))" ""
	same "$(comm -23 <(options report) <(page iotrace{,-replay,-report}.1 | flags_in))" ""
	same "$(comm -23 <(options compare) <(page iotrace{,-replay,-report,-compare}.1 | flags_in))" ""
}

@test "the manual lists no option that is not there" {
	need mandoc
	listed=$(page iotrace.1 | sed -n '/^OPTIONS/,/^SIGNALS/p' | grep -E '^ {5}-' | flags_in | grep '^--')
	contains "$listed" --slower-than
	same "$(comm -23 <(echo "$listed") <(options))" --complete
}

@test "the manual has every class and format" {
	need mandoc
	text=$(page iotrace.1)
	words=$(iotrace --complete -e trace=% && iotrace --complete --format '')
	contains "$words" %sync
	for word in $words; do
		contains "$text" " ${word#trace=}"
	done
}

@test "each command's help starts with examples, is short, and shows only its own options" {
	for command in '' replay report compare; do
		iotrace ${command:+"$command"} --help >help
		same "$(head -n 1 help)" Examples:
		[ "$(wc -l <help)" -le 72 ]
		[ "$(wc -L <help)" -le 100 ]
		grep -o -E '^  -[a-zA-Z-]+' help | flags_in >shown
		grep -q -x -e -P shown
		same "$(comm -23 shown <(options ${command:+"$command"}))" ""
	done
}

@test "the manual's examples run" {
	printf '#!/bin/sh\necho started >>app.log\nexit 0\n' >app
	chmod +x app
	sed -n '/^\.Sh EXAMPLES/,/^\.Sh C/s/^\.Dl \(iotrace .*\)/\1/p' "$SOURCE_DIR/man/iotrace.1" |
		grep -v -e ' -p ' >examples
	[ "$(wc -l <examples)" -ge 8 ]
	sh -e -x examples
	[ -s app.sqlite ]
}

@test "bash completes options, calls, classes, values, pids and files" {
	touch trace.bin
	same "$(bash_completes 'iotrace --slow')" --slower-than
	same "$(bash_completes 'iotrace -f -e trace=read,fdatas')" read,fdatasync
	same "$(bash_completes 'iotrace -fe %sy')" %sync
	same "$(bash_completes 'iotrace -e sig')" "signal= signalfd signalfd4"
	same "$(bash_completes 'iotrace --color=')" "always auto never"
	same "$(bash_completes 'iotrace replay --redact=')" "data names"
	same "$(bash_completes 'iotrace report --format h')" html
	same "$(bash_completes 'iotrace replay -c tr')" trace.bin
	same "$(bash_completes 'iotrace replay --atta')" ""
	contains " $(bash_completes 'iotrace -p ') " " $$ "
	contains " $(bash_completes 'iotrace rep') " " replay report "
	contains " $(bash_completes 'iotrace -o x mkdi') " " mkdir "
}

@test "the completion's own word lists are ones that the commands accept" {
	iotrace -o t.bin true
	for key in $(iotrace --complete report --by ''); do
		iotrace report --by "$key" t.bin >/dev/null
	done
	# Without calls, since any one of them may have been slow.
	iotrace report -e trace=none --fail-on "$(iotrace --complete report --fail-on '' | paste -s -d ,)" t.bin
	for arch in $(iotrace --complete --arch ''); do
		iotrace --describe read --arch "$arch"
	done
}

@test "zsh completes at a real prompt" {
	need zsh
	touch trace.bin
	cat >.zshrc <<-'EOF'
		fpath=($SOURCE_DIR/completion $fpath)
		autoload compinit && compinit -u -D
		record() { print -r -- $BUFFER >>lines; BUFFER= }
		zle -N record
		bindkey '^T' record
		PS1='ready> '
	EOF
	cat >drive <<-'EOF'
		zmodload zsh/zpty
		zpty shell "ZDOTDIR=$PWD TERM=dumb zsh -d -i"
		zpty -r shell seen '*ready> *'
		for line; do zpty -w -n shell $line$'\t\C-t'; done
		zpty -w shell exit
		zpty -r shell >/dev/null
		exit 0
	EOF
	zsh -f drive 'iotrace --slow' 'iotrace -e trace=read,fdatas' 'iotrace replay tr' \
		'iotrace --output=tr' 'iotrace -e status' 'iotrace -f cat tr'
	same "$(sed 's/ $//' lines)" "iotrace --slower-than
iotrace -e trace=read,fdatasync
iotrace replay trace.bin
iotrace --output=trace.bin
iotrace -e status=
iotrace -f cat trace.bin"
}
