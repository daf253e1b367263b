# shellcheck shell=bash
build+=(libncurses-dev)
test+=(tmux)
