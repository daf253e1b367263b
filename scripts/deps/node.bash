# shellcheck shell=bash
# The oldest and the newest node whose frames are read, and for the long tests those between.
test_tools+=("node20 nodejs=20" "node26 nodejs=26")
long_test_tools+=("node22 nodejs=22" "node24 nodejs=24")
