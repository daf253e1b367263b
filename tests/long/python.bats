#!/usr/bin/env bats
# Python frames in each version of CPython that tests/unwind/python.bats leaves out.
load ../common
load ../unwind/python

@test "CPython 3.10 has the frames that its tracebacks have" { scenarios_hold "$(conda_python 310)"; }
@test "CPython 3.11 has the frames that its tracebacks have" { scenarios_hold "$(conda_python 311)"; }
@test "CPython 3.12 has the frames that its tracebacks have" { scenarios_hold "$(conda_python 312)"; }
@test "CPython 3.13 has the frames that its tracebacks have" { scenarios_hold "$(conda_python 313)"; }
@test "CPython 3.14 has the frames that its tracebacks have" { scenarios_hold "$(conda_python 314)"; }
@test "free-threaded CPython has the frames that its tracebacks have" { scenarios_hold "$(conda_python 314t)"; }
