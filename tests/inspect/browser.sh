#!/bin/sh
# Steps through the page of `bide explain` in headless Chromium. Usage: browser.sh BIDE
set -eu
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$1" explain "$here/markup.js" --html "$work/page.html" >/dev/null
{
  echo '<script>{'
  sed 's|</script|<\\/script|g; s|<!--|<\\!--|g' "$here/drive-page.js"
  echo '}</script>'
} >>"$work/page.html"
title=$(chromium --headless --no-sandbox --disable-gpu --disable-background-networking --user-data-dir="$work/profile" \
  --dump-dom "file://$work/page.html" 2>/dev/null | grep -m 1 -o '<title>[^<]*')
echo "$title"
[ "$title" = '<title>passed' ]
