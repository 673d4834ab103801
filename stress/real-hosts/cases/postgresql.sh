# shellcheck shell=bash
# A backend is forked for each session, and uses SIGALRM, SIGUSR1 and parallel workers.
prepare() {
    initdb -A trust -U test --no-sync data >/dev/null
}

work() {
    export PGHOST=$PWD PGUSER=test PGDATABASE=postgres
    postgres -D data -k "$PWD" -c listen_addresses= -c fsync=off -c jit=off 2>server.log &
    local server=$!
    await pg_isready
    psql -XAtq <<'END'
create table t as select i, md5(i::text) as hash from generate_series(1, 600000) i;
set parallel_setup_cost = 0;
select count(*), min(hash) from t where md5(hash) like 'a%';
select hash from t order by hash offset 300000 limit 1;
set statement_timeout = 200;
select pg_sleep(30);
reset statement_timeout;
drop table t;
END
    kill -TERM "$server"
    wait "$server"
    ! grep -E 'PANIC|terminated by signal' server.log
}
