# Reads the paths of all source files, and prints the includes that break the layout. Writes each
# include, as "FROM TO", to the file named by `edges`.
BEGIN {
    # A folder may use only those before it.
    count = split("include arch os options capture walk runtimes threads events writer sampler " \
                  "trace fuzz agent collector outside profile report check cli library package", order)
    for (i = 1; i <= count; i++)
        rank[order[i]] = i
}

{
    files[NR] = $0
    exists[$0] = 1
    if (split($0, parts, "/") > 2 && parts[1] == "arch")
        cpus[parts[2]] = 1
}

function complain(text) {
    print text
    failed = 1
}

function layer_of(path,    parts) {
    split(path, parts, "/")
    return parts[1] == "src" ? parts[2] : parts[1]
}

function runtime_of(path,    parts) {
    split(path, parts, "/")
    return parts[3]
}

function normalized(path) {
    while (sub(/\/\.\//, "/", path) || sub(/[^\/.][^\/]*\/\.\.\//, "", path))
        continue
    return path
}

# The project's file that an include names, by the compiler's search path; else "".
function resolve(from, name, is_quoted,    folder, roots, count, i, path, cpu) {
    folder = from
    sub(/\/[^\/]*$/, "", folder)
    count = split((is_quoted ? folder : "") " include src arch", roots)
    for (cpu in cpus)
        roots[++count] = "arch/" cpu
    for (i = 1; i <= count; i++)
        if ((path = normalized(roots[i] "/" name)) in exists)
            return path
    return ""
}

function plug_in_may_use(from, to) {
    return to ~ /^(include|arch)\// || to == "src/os/handler/hash.h" ||
           (layer_of(to) == "runtimes" && runtime_of(to) == runtime_of(from))
}

function check(from, to) {
    print from, to >edges
    if (from == to)
        complain(from " includes itself")
    else if (rank[layer_of(to)] > rank[layer_of(from)])
        complain(from " includes " to ", from a later folder")
    else if (layer_of(from) == "runtimes" && !plug_in_may_use(from, to))
        complain(from " includes " to ", which is not the public interface")
}

function check_file(path,    line, name, target) {
    while ((getline line <path) > 0) {
        if (!sub(/^[ \t]*#[ \t]*include[ \t]*/, "", line))
            continue
        name = substr(line, 2)
        sub(/[">].*/, "", name)
        if ((target = resolve(path, name, line ~ /^"/)) != "")
            check(path, target)
    }
    close(path)
}

END {
    for (i = 1; i <= NR; i++) {
        is_code = files[i] ~ /\.(c|h|S|cpp)$/
        if (files[i] ~ /^src\/[^\/]*$/ && !is_code)
            continue
        if (!(layer_of(files[i]) in rank) || !rank[layer_of(files[i])])
            complain(files[i] " is in no folder of the layout")
        else if (is_code)
            check_file(files[i])
    }
    exit failed
}
