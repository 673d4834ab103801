# Summaries in, the rows of the published table out, with no more digits than a second run would repeat.
BEGIN { FS = "\t" }

function rounded(value) {
    return sprintf("%.2g", value) + 0
}

# Where the two are nearly equal, it is their difference that counts.
function ratio(value) {
    return $4 == "unprofiled" && $2 == "%" ? sprintf("%.3f", value) : \
        value >= 0.1 && value < 2 ? sprintf("%.2f", value) : rounded(value)
}

{
    ours = $4 == "unprofiled" && $2 == "%" ? sprintf("%.1f", $3) : rounded($3)
    printf "| %s | %s %s | %s | %s | %s | %s to %s |\n", $1, ours, $2, $4, rounded($5), ratio($6),
        ratio($7), ratio($8)
}
