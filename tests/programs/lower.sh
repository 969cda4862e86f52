#!/bin/sh
# Lowered programs print what their originals do.
exec "$(dirname "$0")/../lower/run.sh" "$1/bide"
