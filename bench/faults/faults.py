"""faults.py NAME bad|fixed: a planted fault, named as its finding, or its fix."""

import sys


def reopen(fixed: bool) -> None:
    with open("out.log", "w", buffering=1, encoding="utf-8") as kept:
        for i in range(15000):
            if fixed:
                kept.write(f"item {i}\n")
            else:
                with open("out.log", "a", encoding="utf-8") as log:
                    log.write(f"item {i}\n")


def small_writes(fixed: bool) -> None:
    with open("out.log", "w", encoding="utf-8") as log:
        for i in range(50000):
            log.write(f"item {i}\n")
            if not fixed:
                log.flush()


{"reopen": reopen, "small-writes": small_writes}[sys.argv[1]](sys.argv[2] == "fixed")
