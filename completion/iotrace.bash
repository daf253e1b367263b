# bash completion for iotrace. The candidates come from iotrace itself.

# Fills `typed` with the words up to the cursor, and `places` with their indexes in
# COMP_WORDS. bash splits at = and :, which iotrace needs joined.
_iotrace_join_words() {
	local line=${COMP_LINE:0:COMP_POINT} i word

	for ((i = 0; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		((i < COMP_CWORD)) || word=${line#"${line%%[![:space:]]*}"}
		if ((i > 0)) && [[ $line != [[:space:]]* ]]; then
			typed[-1]+=$word
		else
			typed+=("$word")
			places+=("$i")
		fi
		line=${line#*"$word"}
	done
}

_iotrace_add() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$current")
}

# _iotrace_command PLACE: completes the traced command, which starts at that word.
_iotrace_command() {
	if (($1 == COMP_CWORD)); then
		compopt -o filenames 2>/dev/null
		_iotrace_add -c
	elif declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	else
		compopt -o default 2>/dev/null
	fi
}

_iotrace() {
	local typed=() places=() lines line current before list

	_iotrace_join_words
	current=${typed[-1]##*[=:]}
	before=${typed[-1]%"$current"}
	mapfile -t lines < <("${1/#\~/$HOME}" --complete "${typed[@]:1}" 2>/dev/null)

	COMPREPLY=()
	for line in "${lines[@]}"; do
		case $line in
		:files) compopt -o filenames 2>/dev/null; _iotrace_add -f ;;
		:directories) compopt -o filenames 2>/dev/null; _iotrace_add -d ;;
		:users) _iotrace_add -u ;;
		:variables) _iotrace_add -e ;;
		:processes)
			list=${current%"${current##*,}"}
			current=${current##*,}
			_iotrace_add -P "$list" -W "$(cd /proc && echo [0-9]*)"
			;;
		:command*) _iotrace_command "${places[${line#* } + 1]}" ;;
		*)
			line=${line%%$'\t'*}
			COMPREPLY+=("${line#"$before"}")
			;;
		esac
	done
	[[ ${#COMPREPLY[@]} != 1 || ${COMPREPLY[0]} != *= ]] || compopt -o nospace 2>/dev/null
	return 0
}

complete -F _iotrace iotrace
