#!/usr/bin/env bats
# report --live, in a shell in tmux. The program does what it is told through a FIFO.

load ../common

setup() {
	common_setup
	need tmux
	mkfifo orders
	exec 7<>orders
	# Given one word, tmux would have it run by the user's shell, which may be nologin.
	terminal new-session -d -x 80 -y 24 env 'PS1=ready> ' bash --norc 3>&- 7>&-
	sees 'ready>'
}

teardown() {
	screen || true
	touch stop
	order exit 0 -
	terminal kill-server || true
	common_teardown
}

# The socket's name is relative, since its length is limited.
terminal() { tmux -u -S ./tmux.socket -f /dev/null "$@"; }
screen() { terminal capture-pane -p "$@"; }
press() { terminal send-keys "$@"; }
enter() { press -l "$1" && press Enter; }
order() { echo "$*" >&7; }
shows() { screen | grep -qE -- "$1"; }
sees() {
	until shows "$1"; do
		terminal has-session || return
		sleep 0.02
	done
}

watch_command() {
	enter "stty -g >before; $1 iotrace report --live -o t.bin -- watched </dev/null >log 2>&1"
	sees '1 Files'
}

# ends_with STATUS: the shell is back, on its own screen and with its own modes.
ends_with() {
	enter 'echo "status $?"; stty -g >after; touch checked'
	wait_until test -e checked
	sees "status $1\$"
	same "$(cat after)" "$(cat before)"
	same "$(terminal display -p '#{alternate_on} #{cursor_flag}')" '0 1'
}

# The viewer is the tracer's child, and the only process with the terminal as its output.
viewer() {
	local pid
	for pid in $(pgrep -s "$(terminal display -p '#{pane_pid}')" -x iotrace); do
		[ "$(readlink "/proc/$pid/fd/1")" != /dev/tty ] || echo "$pid"
	done
}

@test "a command's figures are those of the JSON report, and quitting leaves it to finish" {
	watch_command
	order write 900 a.log
	order miss 7 absent
	sees 'CALLS/s.*FILE'
	press w
	sees ' 902 .* a\.log$'
	sees ' 7 +7 .* absent$'
	sees '^Spent on .*%'
	press q
	sees 'the report follows'
	order write 5 b.log
	order exit 3 -
	sees '^Verdict|No findings|^1\. '
	ends_with 3
	same "$(wc -l <b.log) $(wc -c <log)" '5 0'
	same "$(iotrace report --json t.bin | jq -c '[.. | objects | select(.key? // "" |
		test("/(a.log|absent)$")) | [.calls, .errors]] | unique')" '[[7,7],[902,0]]'
}

@test "the keys sort, filter and open the rows of a saved trace" {
	order write 3000 a.log
	order write 20 b.log
	order ask 40 -
	order exit 0 -
	iotrace report -o t.bin -o report.json -- watched
	enter 'stty -g >before; iotrace report --live t.bin'
	sees 'ended after'
	sees "^Whole run $(jq .totals.calls report.json | sed -E 's/(...)$/,\1/') calls"
	press s
	sees '^>.* 3,002 .* a\.log$'
	press / . l o g Enter r
	sees '^>.* 22 +200 B .* b\.log$'
	sees 'Filter: .log +2 rows'
	press Enter
	sees ' write +10 .* 190$'
	press End
	sees 'append_lines \(watched\.c:[0-9]+\)'
	press Escape
	sees 'Filter:'
	press / C-u c l i e n t s Enter 2
	sees "clients of 127.0.0.1:$(cat port)\$"
	press w
	sees 'CALLS/s.*PEER'
	sees "clients of 127.0.0.1:$(cat port)\$"
	press Enter
	# The program is at both ends, so each reply counts twice.
	sees '^Replies +80,'
	sees ' sendto +1 '
	press / C-u Enter 3
	sees '^>.* [0-9]+ watched$'
	press w 4 r
	sees ' 3,020 .*append_lines'
	press 5
	sees 'small-writes, from append_lines'
	press '?'
	sees 'sort by the next'
	press C-c
	sees '^ready> *$'
	ends_with 0
}

@test "a frozen terminal does not hold the program" {
	watch_command
	press C-s
	order flood 1000 stop
	# It is blocked in a write to the terminal.
	wait_until grep -q wait_woken "/proc/$(viewer)/wchan"
	touch stop
	order write 20000 a.log
	wait_until test -e done.2
	press C-q w
	sees ' 20,002 .* a\.log$'
	order exit 0 -
	sees '^ready> *$'
	ends_with 0
}

@test "pausing holds the screen, and quitting detaches from -p" {
	start watched
	enter "stty -g >before; iotrace report --live -p $!"
	sees '1 Files'
	press w p
	sees 'paused at'
	order write 5 a.log
	wait_until test -e done.1
	press '?'
	sees 'detach, and print'
	press '?'
	sees '1 Files'
	lacks "$(screen)" a.log
	press p
	sees ' 7 .* a\.log$'
	press q
	sees '^ready> *$'
	ends_with 0
	contains "$(screen -S -)" "attached to $!"
	contains "$(screen -S -)" 'Wall time'
	grep -q '^TracerPid:.0$' "/proc/$!/status"
}

@test "a growing trace is followed" {
	start iotrace -o t.bin watched
	wait_until test -s t.bin
	enter 'stty -g >before; iotrace report --live --follow t.bin'
	sees '1 Files'
	order write 5 a.log
	press w
	sees ' 7 .* a\.log$'
	press q
	sees '^ready> *$'
	contains "$(screen -S -)" 'Wall time'
}

@test "hostile names stay text at any size, and NO_COLOR is obeyed" {
	watch_command NO_COLOR=1
	order write 1 $'e\e[2J\xff\xe2\x80\xae'
	order write 3000 '日本語'
	press w
	sees ' e\\x1b\[2J\\xff\\xe2\\x80\\xae$'
	sees 'Findings \([0-9]\)'
	lacks "$(screen -e)" $'\e[33m'
	terminal resize-window -x 7 -y 2
	press j
	terminal resize-window -x 120 -y 40
	sees 'P99 +MAX +FILE'
	sees ' 日本語$'
	contains "$(screen | sed -n 40p)" 'q quit'
}

@test "Ctrl-Z and Ctrl-C reach the command, and restore the terminal" {
	watch_command
	press C-z
	sees 'Stopped'
	same "$(terminal display -p '#{alternate_on}')" 0
	enter fg
	sees '1 Files'
	press C-c
	sees '^ready> *$'
	ends_with 130
}

# Like bash, it opens the terminal without using it. By the time of the prompt, the recorder has
# taken over all its calls.
PROMPTER='
import getpass, os, termios
def modes():
    with open("/dev/tty") as terminal:
        return termios.tcgetattr(terminal)[3]
for _ in range(3000):
    os.close(os.open("/dev/tty", os.O_RDWR))
    open("/dev/null").close()
for line in open("orders"):
    if line.startswith("exit"):
        break
    print(modes() & termios.ICANON > 0, flush=True)
    print(getpass.getpass("Word? "), flush=True)'

has_echo_off() {
	[ "$(terminal display -p '#{alternate_on}')" = 0 ] &&
		stty -F "$(terminal display -p '#{pane_tty}')" | grep -qw -- -echo
}

@test "a prompt on /dev/tty gets the terminal, its modes and every key, and the view returns" {
	echo "$PROMPTER" >prompter.py
	enter 'stty -g >before; iotrace report --live -- python3 prompter.py </dev/null >log 2>&1'
	sees '1 Files'
	order ask
	sees '^Word\?'
	same "$(terminal display -p '#{alternate_on} #{cursor_flag}')" '0 1'
	press q u i x BSpace t Enter
	sees '1 Files'
	same "$(xargs <log)" 'True quit'
	# Frozen, the viewer cannot leave the screen. The command goes on, and its modes survive.
	press C-s C-l
	wait_until grep -q wait_woken "/proc/$(viewer)/wchan"
	order ask
	wait_until awk 'END { exit NR < 3 }' log
	press C-q
	wait_until has_echo_off
	enter secret
	order exit 0 -
	sees '^ready> *$'
	ends_with 0
	same "$(xargs <log)" 'True quit True secret'
	lacks "$(screen -S -)" secret
}

@test "the terminal is restored if the viewer is killed" {
	watch_command
	kill -KILL "$(viewer)"
	order exit 4 -
	sees '^ready> *$'
	ends_with 4
}

@test "a command that shares the terminal is refused" {
	enter 'stty -g >before; iotrace report --live -- touch ran >log'
	ends_with 2
	contains "$(screen -J)" 'standard input; add </dev/null >log 2>&1, or start the command in another terminal and use -p'
	[ ! -e ran ]
}

@test "without a terminal it prints a summary each second, with the time of day" {
	local before=$EPOCHSECONDS
	start setsid -w iotrace report --live -o r.txt -- watched
	wait_until grep -qsE '^\[[0-9]{2}:[0-9]{2}:[0-9]{2}, 0 s to 1 s\]' r.txt
	contains "$(seq -f @%.0f "$before" $((EPOCHSECONDS + 1)) | date -f - +%T)" "$(head -n 1 r.txt | cut -c 2-9)"
	order exit 0 -
	wait $!
}
