#!/usr/bin/env bash
# usage: javac-sources.sh JDK FOLDER
# Unpacks a JDK's java.util, with its subpackages, for the Javac workload. Exits with 77 if that
# JDK comes without its sources.
set -euo pipefail

jdk=$1 folder=$2
if [[ -e $jdk/src.zip && ! -e $jdk/lib/modules ]]; then
    unzip -qo "$jdk/src.zip" 'java/util/*' -d "$folder"
elif [[ -e $jdk/lib/src.zip ]]; then
    unzip -qo "$jdk/lib/src.zip" 'java.base/java/util/*' -d "$folder"
    rm -rf "$folder/java"
    mv "$folder/java.base/java" "$folder"
    rmdir "$folder/java.base"
else
    echo "$jdk has no src.zip" >&2
    exit 77
fi
