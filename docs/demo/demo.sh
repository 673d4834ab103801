#!/usr/bin/env bash
# Profiles the system's sqlite3, which is stripped and has no frame pointers.
set -euo pipefail
export PATH=$SIGWALK_BUILD/bin:$PATH
mkdir -p "$SIGWALK_BUILD/demo"
cd "$SIGWALK_BUILD/demo"

query="CREATE TABLE words AS WITH RECURSIVE n(i) AS
         (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
       SELECT printf('%x', i * 2654435761 % 99991) AS word FROM n;
       CREATE INDEX by_word ON words(word);
       SELECT count(DISTINCT upper(word)) || ' distinct words' FROM words;"

echo "\$ sigwalk record -i 4ms -- sqlite3 :memory: QUERY"
sigwalk record -i 4ms -- sqlite3 :memory: "$query"
printf '\n$ sigwalk report --limit 12\n'
sigwalk report --limit 12
printf '\n$ sigwalk report -o flame.html\n'
sigwalk report -o flame.html
echo "Open the flame graph: $PWD/flame.html"
