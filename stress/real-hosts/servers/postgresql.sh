# shellcheck shell=bash
# Each session is a new child.
# shellcheck source=stress/real-hosts/cases/postgresql.sh
source "$PROGRAMS/../cases/postgresql.sh"

serve() { exec postgres -D data -k "$PWD" -c listen_addresses= -c fsync=off -c jit=off; }
query() { psql -XAtq -h "$PWD" -U test postgres -c "$1"; }
ask() { [[ $(query 'select sum(i) from generate_series(1, 1000) i') == 500500 ]]; }
load() { ask && query 'select md5(i::text) from generate_series(1, 400000) i order by 1 offset 399999' >/dev/null; }
