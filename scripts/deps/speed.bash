# shellcheck shell=bash
bench+=(git nodejs perl redis-server redis-tools)
