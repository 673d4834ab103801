# Rounds in. Out, for each measurement and peer: what, unit, our median, peer, its median, and the
# median and quartiles of the rounds' ratios.
BEGIN { FS = OFS = "\t" }

NF == 5 && $5 > 0 {
    key = $1 FS $4
    if (!(key in count)) {
        order[++rows] = key
        what[key] = $1
        unit[key] = $2
        peer[key] = $4
    }
    n = ++count[key]
    insert(ours, key, n, $3 + 0)
    insert(theirs, key, n, $5 + 0)
    insert(ratios, key, n, $3 / $5)
}

function insert(list, key, n, value) {
    for (; n > 1 && list[key, n - 1] > value; n--)
        list[key, n] = list[key, n - 1]
    list[key, n] = value
}

function quantile(list, key, share) {
    return list[key, 1 + int(share * (count[key] - 1) + 0.5)]
}

END {
    for (row = 1; row <= rows; row++) {
        key = order[row]
        print what[key], unit[key], quantile(ours, key, 0.5), peer[key], quantile(theirs, key, 0.5),
            quantile(ratios, key, 0.5), quantile(ratios, key, 0.25), quantile(ratios, key, 0.75)
    }
}
