#!/usr/bin/env bats
# Java frames on each HotSpot that iotrace knows, with each compiler and layout of objects.
# shellcheck disable=SC2016 # jq variables, and Java class names
load ../common
load ../unwind/stacks
load ../unwind/java

# on_each_java COMMAND...: runs it for each version, in a directory of its own.
on_each_java() {
	local version

	for version in 17 21 25; do
		echo "Java $version: $*"
		use_java "$version"
		cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")" || return
		"$@"
	done
}

@test "frames of the interpreter and C1 are those of StackWalker" {
	on_each_java kinds_hold "${C1[@]}"
}

@test "frames of the interpreter and C2 are those of StackWalker" {
	on_each_java kinds_hold "${C2[@]}"
}

@test "frames are right while code moves through all tiers in the background" {
	IOTRACE_FAST=eager on_each_java trace_trails -XX:CompileThresholdScaling=0.05 Trails kinds 1000
}

@test "frames are right without the class archive, and with frame pointers" {
	on_each_java kinds_hold -Xshare:off -XX:+PreserveFramePointer "${C1[@]}"
}

@test "a class in an unloaded one's memory has its own name and lines" {
	on_each_java reloads_hold "${C1[@]}"
	CALLS=200 on_each_java reloads_hold "${C2[@]}"
}

@test "-p shows the lines of code that was compiled before" {
	on_each_java attach_holds "${C2[@]}"
}

@test "a virtual thread has its own frames" {
	for version in 21 25; do
		use_java "$version"
		trace_trails "${C1[@]}" Trails virtual 50
	done
}

@test "a virtual thread's stack is cut short at the frames that are in the heap, with one note" {
	for version in 21 25; do
		use_java "$version"
		iotrace -f -k -e trace=openat -o t.json "${JAVA[@]}" -cp "$CLASSES" "${C1[@]}" \
			Trails yield 20 >accounts 2>notes
		java_frames >found
		trail_calls '.[].stack_truncated' >truncated
		same "$(jq -cn --slurpfile all accounts --slurpfile found found --slurpfile cut truncated '
			[$all, $found, $cut] | transpose | map((.[1] | length) as $n |
			$n > 4 and .[0][:$n] == .[1] and (.[2] or .[0] == .[1])) | unique')" '[true]'
		grep -q true truncated
		same "$(grep -c 'Java stacks are cut short' notes)" 1
	done
}

@test "a class that an agent has redefined has its new lines" {
	need python3
	mkdir META-INF
	printf 'Premain-Class: Trails\nCan-Redefine-Classes: true\n' >META-INF/MANIFEST.MF
	python3 -m zipfile -c agent.jar META-INF
	IOTRACE_FAST=eager on_each_java trace_trails "-javaagent:$PWD/agent.jar" -XX:+UseSerialGC \
		"${C1[@]}" Trails redefine 30
	same "$(trail_calls '[.[].stack[] | select(.func == "Trails$Plugin0.run").line] | unique | length')" 20
}

@test "a stack goes on through calls of the foreign function interface" {
	use_java 25
	"${JAVA[0]}c" -cp "$CLASSES" -d . "$TESTS/programs/java/Foreign.java"
	trace_trails --enable-native-access=ALL-UNNAMED -cp "$CLASSES:." -Xbatch Foreign
	has_frames '.func // "" | contains("qsort")'
}

@test "a dependency's jar is known with each layout of objects" {
	need python3
	make_jars
	jar="$PWD/my shop.jar"
	for option in -XX:+UseG1GC -XX:+UseZGC -XX:-UseCompressedOops -XX:ObjectAlignmentInBytes=16; do
		on_each_java sites_hold "$option" -jar "$jar"
	done
	sites_hold -XX:+UseCompactObjectHeaders -jar "$jar"
}

@test "the recorder tells two lines apart without a stop" {
	on_each_java recorder_holds
	on_each_java recorder_holds -Xint
}

@test "an unknown version gives native frames and one note" {
	use_java 23
	iotrace -f -k -P sales -e trace=write -o t.json "${JAVA[@]}" -cp "$CLASSES" shop.Shop 2 2>notes
	same "$(grep -c 'cannot read the frames of this JVM (version 23)' notes)" 1
	same "$(calls t.json '[length, any(.[].stack[]; .lang == "java")]')" '[4,false]'
	contains "$(calls t.json '.[0].stack | map(.module)')" libjava.so
}
