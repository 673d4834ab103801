# shellcheck shell=bash
serve() { exec redis-server --port 0 --unixsocket socket --save ''; }

ask() {
    [[ $(redis-cli -s socket eval 'redis.call("del", "set")
for i = 1, 5000 do redis.call("zadd", "set", i % 977, "member" .. i) end
return redis.call("zcard", "set")' 0) == 5000 ]]
}

load() { ask && redis-benchmark -s socket -q -n 5000 -t set,lrange_100 >/dev/null; }
