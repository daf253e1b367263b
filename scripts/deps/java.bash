# shellcheck shell=bash
# Debian's JDK is 17.
test_tools+=("java25 openjdk=25")
long_test_tools+=("java21 openjdk=21" "java23 openjdk=23")
