#!/bin/sh
# Lowers test262's tests of generators, async functions and `for await`, and runs the results on bide.
# Usage: test262.sh BIDE RUNNER CHECKOUT TARGET
set -eu
bide=$1 runner=$2 checkout=$(realpath "$3") target=$4
known=$(dirname "$0")/test262-$target.txt
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

mkdir "$work/chosen" "$work/lowered"
cp -r "$checkout/harness" "$checkout/features.txt" "$work/lowered"
(
  cd "$checkout/test"
  grep -rlE --include='*.js' '^features:.*(generators|async-functions|async-iteration|explicit-resource-management)|async function|async \(' \
    language annexB built-ins/*Generator* built-ins/AsyncF* | xargs grep -LE '^negative:|^flags:.*(module|raw)|dynamic-import' |
    xargs cp --parents -t "$work/chosen"
)
"$bide" lower --to="$target" "$work/chosen" -o "$work/lowered/test" 2>"$work/refusals" || true
echo "$(find "$work/chosen" -name '*.js' | wc -l) tests, of which these were refused:"
grep -a 'Error: ' "$work/refusals" | sort | uniq -c
"$runner" -k "$known" "$bide" "$work/lowered" language annexB built-ins
