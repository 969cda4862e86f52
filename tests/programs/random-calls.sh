#!/bin/sh
# No builtin crashes on odd arguments, or when it is stopped part of the way through.
# Usage: random-calls.sh BUILD_FOLDER [RUNS]
status=0
for seed in $(seq "${2:-3}"); do
  errors=$("$1/bide" --expose-gc --max-memory=500 "$(dirname "$0")/../fuzz/builtins.js" "$seed" 2>&1 >/dev/null)
  code=$?
  # Asking for too much is one of the odd things that it does.
  case $code:$errors in 0:* | 1:*"the memory limit was reached") continue ;; esac
  echo "FAIL seed $seed, exit code $code: $errors"
  status=1
done
exit $status
