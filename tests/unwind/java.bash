# Shared by the tests of Java frames. See tests/programs/java/Trails.java for what is expected.
# shellcheck disable=SC2016 # Java class names hold dollar signs

JDK17=/usr/lib/jvm/java-17-openjdk-amd64
[ -d "$JDK17" ] || JDK17=/opt/iotrace-tools/java17

# The oldest JDK compiles the programs for all.
setup_file() {
	[ -x "$JDK17/bin/javac" ] || return 0
	export CLASSES=$BATS_FILE_TMPDIR/classes
	"$JDK17/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -d "$CLASSES" \
		"$TESTS"/programs/java/Trails.java "$TESTS"/programs/java/*/*.java
}

# use_java VERSION: sets $JAVA to a command that starts this JVM and leaves nothing in /tmp.
use_java() {
	local java=/opt/iotrace-tools/java$1/bin/java

	[ "$(uname -m)" = x86_64 ] || skip "Java frames are read only on x86_64"
	[ "$1" != 17 ] || java=$JDK17/bin/java
	need "$JDK17/bin/javac" "$java"
	JAVA=("$java" -XX:-UsePerfData)
}

# Options that have one compiler compile the program early, and at the same point in each run.
# shellcheck disable=SC2034 # the tests use them
{
	ONLY_OURS=(-Xbatch -XX:CompileCommand=quiet '-XX:CompileCommand=compileonly,Trails*::*'
		'-XX:CompileCommand=compileonly,java.io.FileInputStream::*'
		'-XX:CompileCommand=exclude,Trails::accountFor*' '-XX:CompileCommand=exclude,Trails::describe'
		'-XX:CompileCommand=dontinline,Trails::loadAndMark')
	C1=("${ONLY_OURS[@]}" -XX:TieredStopAtLevel=1 -XX:Tier3InvocationThreshold=16
		-XX:Tier0InvokeNotifyFreqLog=2)
	C2=("${ONLY_OURS[@]}" -XX:-TieredCompilation -XX:CompileThreshold=40
		-XX:Tier0InvokeNotifyFreqLog=2)
}

# trace_trails JAVA_OPTION... Trails MODE ROUNDS: traces into t.json, and checks it.
trace_trails() {
	iotrace -f -k -e trace=openat -o t.json "${JAVA[@]}" -cp "$CLASSES" "$@" >accounts 2>notes
	accounts_hold
}

# trail_calls JQ: applies JQ to the list of the marked calls.
trail_calls() {
	calls t.json 'map(select(.path // "" | test("(^|/)trail/[0-9]+$"))) | '"$1"
}

# java_frames: prints those of each marked call, in the form of its account.
java_frames() {
	trail_calls '.[].stack | map(select(.lang == "java") |
		"\(.func) \(.file // "null" | sub(".*/"; "")):\(.line // 0)")'
}

# Each marked call has a whole stack with just the Java frames of its account, and its site in mark().
accounts_hold() {
	[ -s accounts ]
	same "$(diff <(jq . accounts) <(java_frames | jq .) | head -n 40)" ''
	same "$(trail_calls 'map([.site.func, .via, .stack_truncated]) | unique')" \
		'[["Trails.mark","java.io.FileInputStream.<init>",null]]'
}

# has_frames JQ...: for each condition, some marked call has a frame that meets it.
has_frames() {
	same "$(trail_calls "[.[].stack[]] | [$(printf 'any(%s), ' "$@") true] | index(false)")" null
}

# kinds_hold JAVA_OPTION...: for interpreted, compiled and inlined methods and native wrappers.
kinds_hold() {
	trace_trails "$@" Trails kinds 100
	has_frames '.func == "Trails.mark" and (.jit | not)' '.func == "Trails.twoLines" and .jit' \
		'.func == "Trails.inner" and .inlined' \
		'.func == "java.io.FileInputStream.open0" and .jit' \
		'.func == "java.io.FileInputStream.open0" and (.jit | not)'
	# The JVM's own C++ runs a static initialiser, for the Java code that needs the class.
	same "$(trail_calls 'map(select(any(.stack[]; .func == "Trails$Initialised.<clinit>")) | .stack |
		map(if .lang == "java" then "J" else "n" end) | add | gsub("J+"; "J") | gsub("n+"; "n"))')" \
		'["nJnJn"]'
}

# reloads_hold JAVA_OPTION...: classes and their code are freed, and others take their memory.
reloads_hold() {
	IOTRACE_FAST=eager trace_trails -XX:+UseSerialGC -Xlog:class+unload:file=unloads "$@" \
		Trails reload "${CALLS:-50}"
	[ "$(grep -c Plugin unloads)" -ge 6 ]
	has_frames '.func == "Trails$Plugin2.run" and .jit' '.func == "Trails$Plugin2.run" and (.jit | not)'
}

# attach_holds JAVA_OPTION...: attaches after the code has been compiled.
attach_holds() {
	local jvm tracer

	mkfifo go
	exec 5<>go
	start "${JAVA[@]}" -cp "$CLASSES" "$@" Trails wait 60 <&5 >accounts 2>state
	jvm=$!
	wait_until grep -q ready state
	start iotrace -f -k -e trace=openat -o t.json -p "$jvm" 2>notes
	tracer=$!
	wait_until grep -q -i attached notes
	echo >&5
	wait "$jvm" "$tracer"
	accounts_hold
	has_frames '.func == "Trails.inner" and .inlined'
}

# Puts Shop into "my shop.jar", and its dependency into journal.jar.
make_jars() {
	python3 - "$CLASSES" <<-'END'
		import sys, zipfile
		for jar, name in ("my shop.jar", "shop/Shop.class"), ("journal.jar", "journal/Journal.class"):
		    with zipfile.ZipFile(jar, "w") as out:
		        out.write(f"{sys.argv[1]}/{name}", name)
		        if "shop" in jar:
		            out.writestr("META-INF/MANIFEST.MF", "Main-Class: shop.Shop\nClass-Path: journal.jar\n")
	END
}

# sites_hold JAVA_ARGUMENT...: both of Shop's lines are the sites of their writes.
sites_hold() {
	local source=$TESTS/programs/java/shop/Shop.java

	iotrace -f -k -P sales -e trace=write -o t.json "${JAVA[@]}" "$@" 1
	same "$(calls t.json '.[] | "\(.site.func) \(.site.file):\(.site.line) \(.via)"')" \
		"shop.Shop.sell shop/Shop.java:$(line_of "$source" '// through') journal.Journal.append
shop.Shop.sell shop/Shop.java:$(line_of "$source" '// directly') java.io.FileOutputStream.write"
}

# recorder_holds JAVA_OPTION...: of 60,000 writes from two lines, under 5% stop, and none is misplaced.
recorder_holds() {
	IOTRACE_FAST=eager iotrace -f -k -e trace=write --stats -o t.folded \
		"${JAVA[@]}" -cp "$CLASSES" "$@" shop.Shop 30000 2>stats
	same "$(awk '/Journal.append/ { through += $NF; next } /Shop.sell/ { direct += $NF }
		END { print through, direct }' t.folded)" '30000 30000'
	[ "$(sed -n 's/^iotrace: \([0-9]*\) stops .*/\1/p' stats)" -lt 3000 ]
}
