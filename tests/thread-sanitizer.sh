#!/bin/sh
# Runs the test of wakes from other threads under ThreadSanitizer. It needs no engine, so it is built by itself.
set -eu
cd "$(dirname "$0")/.."
cc -std=gnu23 -D_GNU_SOURCE -O1 -g -fsanitize=thread -Isrc -Iinclude -Itests/c tests/c/future/threads.c src/future/*.c \
  src/loop/*.c src/base/memory.c src/base/vector.c -luv -pthread -o "$1/threads-tsan"
"$1/threads-tsan"
echo "ThreadSanitizer found nothing"
