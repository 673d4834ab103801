# shellcheck shell=bash
# Workers are forked, drop root's privileges, and are replaced on a reload.
prepare() {
    seq 40000 >page.txt
    cat >nginx.conf <<END
daemon off;
worker_processes 2;
pid nginx.pid;
error_log stderr warn;
events {}
http {
    access_log off;
    $(printf '%s_temp_path temp;' client_body proxy fastcgi uwsgi scgi)
    gzip on;
    gzip_types *;
    gzip_comp_level 6;
    server { listen unix:$PWD/socket; root $PWD; }
}
END
}

fetch() {
    curl -sS --unix-socket socket -H 'Accept-Encoding: gzip' "http://localhost/page.txt?[1-$1]"
}

work() {
    nginx -e stderr -p "$PWD" -c nginx.conf &
    local server=$!
    await fetch 1
    fetch 100 | cksum
    kill -HUP "$server"
    sleep 1
    fetch 100 | cksum
    kill -QUIT "$server"
    wait "$server"
}
