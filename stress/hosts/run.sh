#!/usr/bin/env bash
# hosts [ROUNDS]        run every host program under the agent, 20 times over; takes --all-events or --static
set -euo pipefail
tests='^hosts\.'
case ${1-} in
--all-events)
    export HOSTS_EVENTS=cpu,nativemem,nativelock,alloc,live,lock
    shift
    ;;
--static)
    make -s -C "$SIGWALK_SOURCE/stress/hosts" OUT="$SIGWALK_BUILD/tests/hosts" static
    export HOSTS_DIR=$SIGWALK_BUILD/tests/hosts/static
    names=("$HOSTS_DIR"/*)
    tests="^hosts\\.recorded\\.($(basename -a "${names[@]}" | paste -s -d '|'))\$"
    shift
    ;;
esac
ctest --test-dir "$SIGWALK_BUILD" -j "$(nproc)" --output-on-failure --no-tests=error \
    -R "$tests" --repeat "until-fail:${1-20}"
