#!/bin/sh
# A quick sample of random programs prints the same in every mode.
exec "$(dirname "$0")/../differential/run.sh" "$1/bide" 30
