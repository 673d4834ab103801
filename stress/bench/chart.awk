# Summaries in, an SVG bar chart of their ratios out.
BEGIN {
    FS = "\t"
    left = 470
    unit = 260
    longest = 1.25
}

function text(value) {
    gsub(/&/, "\\&amp;", value)
    gsub(/</, "\\&lt;", value)
    return value
}

function x(ratio) {
    return left + unit * (ratio < 0 ? 0 : ratio > longest ? longest : ratio)
}

{
    y = 30 + 22 * NR
    body = body sprintf("<text x='%d' y='%d' text-anchor='end'>%s <tspan fill='#666'>/ %s</tspan></text>\n",
        left - 8, y, text($1), text($4))
    body = body sprintf("<rect x='%d' y='%d' width='%.1f' height='14' fill='%s'/>\n",
        left, y - 11, x($6) - left, $6 <= 1 ? "#3b82c4" : "#d08a3c")
    body = body sprintf("<path d='M%.1f %dH%.1f' stroke='#222'/><text x='%.1f' y='%d'>%.2f</text>\n",
        x($7), y - 4, x($8), x($8) + 6, y, $6)
}

END {
    height = 50 + 22 * NR
    printf "<svg xmlns='http://www.w3.org/2000/svg' width='850' height='%d'", height
    print " font-family='sans-serif' font-size='12'>"
    print "<rect width='100%' height='100%' fill='white'/>"
    print "<text x='10' y='22' font-weight='bold'>sigwalk as a ratio to a peer: shorter is better</text>"
    printf "<path d='M%d 30V%d' stroke='#888' stroke-dasharray='4'/>", x(1), height - 8
    printf "<text x='%d' y='22' text-anchor='middle'>the peer</text>\n", x(1)
    print body "</svg>"
}
