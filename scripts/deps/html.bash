# shellcheck shell=bash
# The second browser in which the HTML report is tried.
test+=(firefox-esr)
