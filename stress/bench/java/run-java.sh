#!/usr/bin/env bash
# run-java.sh CLASS [ARGUMENT...]: compiles this folder and runs a class of it, on the JDK in
# $JAVA_HOME or the system's, which must be 11 or later.
set -euo pipefail

bin=${JAVA_HOME:+$JAVA_HOME/bin/}
"${bin}javac" -d classes -sourcepath "$SIGWALK_SOURCE/stress/jvm" "$(dirname "$0")"/*.java
exec "${bin}java" -Xms1g -Xmx1g -XX:+UseSerialGC -XX:+AlwaysPreTouch \
    -cp classes:/usr/share/java/h2.jar "$@"
