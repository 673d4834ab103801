# shellcheck shell=bash
# The server forks to save, and then dies with no chance to flush.
ask() { redis-cli -s socket "$@"; }

work() {
    rm -f dump.rdb
    redis-server --port 0 --unixsocket socket --save '' >server.log &
    local server=$! status=0
    await ask ping
    ask eval 'for i = 1, 600000 do redis.call("zadd", "set", i % 977, "member" .. i) end' 0
    ask bgsave
    await test -e dump.rdb
    ask zcard set
    sleep 0.3
    kill -KILL "$server"
    wait "$server" 2>/dev/null || status=$?
    echo "status $status"
}
