#!/bin/sh
# Prints the C source for page.h. In page.html, beside this script, a line
# "@include FILE" stands for that file, and "@data" for the report's data.
set -eu
cd "$(dirname "$0")"

page=$(awk '
	$1 != "@include" { print; next }
	{
		while ((status = getline line < $2) > 0)
			print line
		if (status < 0) {
			print "embed.sh: cannot read " $2 > "/dev/stderr"
			exit 1
		}
	}' page.html)

# array NAME: the input as a C string. A literal could be too long for the compiler.
array() {
	echo "const unsigned char $1[] = {"
	od -A n -t u1 -v | sed 's/[0-9][0-9]*/&,/g'
	echo "0};"
}

echo '#include "report/html/page.h"'
printf '%s\n' "$page" | sed '/^@data$/,$d' | array page_before_data
printf '%s\n' "$page" | sed '1,/^@data$/d' | array page_after_data
