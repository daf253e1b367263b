# shellcheck shell=bash disable=SC2154 # install-deps has the lists
# Python frames: the oldest and the newest CPython, and for the long tests all between.
test+=(libpython3-dev)
test_tools+=("python39 python=3.9" "python315 python=3.15")
long_test_tools+=("python310 python=3.10" "python311 python=3.11" "python312 python=3.12"
	"python313 python=3.13" "python314 python=3.14" "python314t python-freethreading=3.14")
