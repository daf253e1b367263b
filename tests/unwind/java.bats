#!/usr/bin/env bats
# Java frames on the oldest and the newest HotSpot. tests/long/java.bats has the rest.
load ../common
load stacks
load java

@test "Java 17: interpreted, C1 and inlined frames are those of StackWalker" {
	use_java 17
	kinds_hold "${C1[@]}"
}

@test "Java 25: interpreted, C2 and inlined frames are those of StackWalker" {
	use_java 25
	kinds_hold "${C2[@]}"
}

@test "Java 25: a class in an unloaded one's memory has its own name and lines" {
	use_java 25
	reloads_hold "${C1[@]}"
}

@test "Java 17: -p shows the lines of code that C2 compiled before" {
	use_java 17
	attach_holds "${C2[@]}"
}

@test "the site of a Java call is outside the JDK and the jars of dependencies" {
	use_java 17
	need python3
	make_jars
	sites_hold -jar 'my shop.jar'
	use_java 25
	sites_hold -cp 'journal.jar:my shop.jar' shop.Shop
}

@test "the recorder tells two Java lines apart without a stop" {
	use_java 17
	recorder_holds
}
