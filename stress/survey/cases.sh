# shellcheck shell=bash disable=SC2016,SC2154
# One function for each program. Each records about two seconds of CPU time.

words() {
    [[ -s words ]] || seq 1500000 | awk '{ print $1 * 7919 % 100003, "word" $1 % 977 }' >words
}

case_ada() {
    gnatmake -q -O2 "$programs/sets.adb" -o ada
    record ./ada
}

case_chromium() {
    record chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
        --host-resolver-rules='MAP * ~NOTFOUND' --no-proxy-server --user-data-dir="$work/chromium" \
        --dump-dom "file://$programs/page.html"
}

case_duckdb() {
    from_conda_forge
    record "$conda/bin/python" -c 'import duckdb
print(duckdb.sql("select count(distinct md5(i::text)), median(i % 977) from range(2500000) t(i)"))'
}

video() {
    record ffmpeg -v error -f lavfi -i "testsrc2=size=640x360:duration=$1" "${@:2}"
}

case_ffmpeg_x264() { video 6 -c:v libx264 -y h264.mkv; }
case_ffmpeg_x265() { video 2 -c:v libx265 -y h265.mkv; }
case_ffmpeg_vp9() { video 2 -c:v libvpx-vp9 -cpu-used 4 -y vp9.mkv; }

case_ffmpeg_av1() {
    [[ -s av1.mkv ]] || ffmpeg -v error -f lavfi -i testsrc2=size=640x360:duration=1 \
        -c:v libaom-av1 -usage realtime -cpu-used 8 av1.mkv
    record ffmpeg -v error -c:v libdav1d -stream_loop 50 -i av1.mkv -vf scale=480:270 -f null -
}

case_fortran() {
    gfortran -O2 "$programs/solve.f90" -l:libopenblas.so.0 -o fortran
    OPENBLAS_NUM_THREADS=2 record ./fortran
}

case_gawk() {
    words
    record gawk '{ sum[$1 $2] += $1; gsub(/[0-4]+/, "x") } END { print length(sum) }' words
}

case_gmp() {
    gcc -O2 "$programs/numbers.c" -lgmp -o gmp
    record ./gmp
}

case_guile() {
    record guile -c '(define (next i) (modulo (* i 7919) 100003))
        (do ((i 0 (+ i 1))) ((= i 6)) (sort (map number->string (map next (iota 100000))) string<?))'
}

case_haskell() {
    ghc -v0 -O -outputdir ghc "$programs/Counts.hs" -o haskell
    record ./haskell
}

case_jq() {
    record jq -n '[range(200000) | {key: (. * 7919 % 1009 | tostring)}] | group_by(.key) | length'
}

case_lua() { record lua5.4 "$programs/tables.lua" 4; }
case_luajit() { record luajit "$programs/tables.lua" 8; }

case_mariadb() {
    rm -rf mariadb && mkdir mariadb
    record mariadbd --no-defaults --bootstrap --skip-networking --user="$(id -un)" \
        --datadir="$work/mariadb" <"$programs/queries.sql"
}

case_numpy() {
    from_conda_forge
    OPENBLAS_NUM_THREADS=2 record "$conda/bin/python" -c 'import numpy
a = numpy.random.default_rng(1).random((700, 700))
for _ in range(12):
    numpy.linalg.solve(a @ a, a), numpy.fft.fft2(a), numpy.sort(numpy.exp(a))'
}

case_ocaml() {
    cp "$programs/maps.ml" .
    ocamlopt maps.ml -o ocaml
    record ./ocaml
}

case_pascal() {
    fpc -v0 -O2 -FE. -opascal "$programs/lists.pas"
    record ./pascal
}

case_perl() {
    words
    record perl -ne '$n{$2} += $1 if /^(\d+) (\w+)/; s/\d/x/g; END { print scalar %n }' words
}

case_php() {
    record php -d memory_limit=1G -r 'for ($i = 0; $i < 1200000; $i++)
        $a[preg_replace("/[a-c]+/", "", md5($i))] = json_encode([$i]); ksort($a);'
}

case_ripgrep() {
    from_conda_forge
    words
    record "$conda/bin/rg" -c '\b(\d)+7 \w+[1-5]{2}$' words{,,,,,,,,,,,}
}

case_ruby() {
    record ruby -e 'p (1..900_000).map { |i| (i * 7919).to_s.sub(/1+/, "x") }.sort.tally.size'
}

case_tcl() {
    record tclsh <<<'proc fill {} { for {set i 0} {$i < 900000} {incr i} {
        dict incr d [format %x [expr {$i * 7919 % 100003}]] }; lsort [dict keys $d] }; fill; fill'
}

case_xz() {
    words
    record xz -T2 -3 -kf words
}

case_zstd() {
    words
    record zstd -T2 -13 -qf words
}
