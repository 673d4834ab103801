# shellcheck shell=bash
# shellcheck source=stress/real-hosts/cases/nginx.sh
source "$PROGRAMS/../cases/nginx.sh"

serve() { exec nginx -e stderr -p "$PWD" -c nginx.conf; }
ask() { fetch 1 | gunzip | cmp -s - page.txt; }
load() { ask && fetch 50 >/dev/null; }
