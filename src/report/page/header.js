// The top of the page: the command, its totals, the flags that were applied, and warnings.
"use strict";

/** @param {Profile} profile */
function showHeader(profile) {
    const { data } = profile;
    const command = byId("command", HTMLElement);
    command.textContent = command.title = data.command;
    document.title = `${data.command} – sigwalk`;
    for (const [name, value] of [...totalFacts(profile), ...countFacts(data)]) {
        const fact = element("div", {}, element("dt", {}, name), element("dd", {}, value));
        byId("facts", HTMLElement).append(fact);
    }

    const applied = byId("applied", HTMLElement);
    applied.hidden = !data.filters && !data.comparison?.normalize;
    if (data.filters) applied.append("Made with ", element("code", {}, data.filters), ". ");
    if (data.comparison?.normalize)
        applied.append("Normalized: figures are shares of each side's total.");
    for (const note of data.notes) {
        const className = note.startsWith("note: ") ? "remark" : "";
        byId("notes", HTMLElement).append(element("li", { className }, note));
    }
}

/** @param {Profile} profile */
function totalFacts(profile) {
    const { series, timeline, comparison } = profile.data;
    const totals = series.map(({ name, unit }, i) => {
        const total = profile.totalOf({ name, unit, series: [i], column: "weight" });
        const amount = formatWeight(total, unit);
        if (!comparison) return [valueTitle(name), amount];
        return [i ? "After" : "Before", name === "count" ? amount : `${amount} of ${name}`];
    });
    const peaks = (timeline?.levels ?? []).map(({ name, unit, steps }) => [
        `Peak ${name}`,
        formatWeight(peakOf(steps), unit),
    ]);
    return [...totals, ...peaks];
}

/**
 * Those that are not zero. A comparison has each side's.
 * @param {PageData} data
 */
function countFacts({ counts }) {
    /** @type {(count: number, all: Counts) => string} */
    const ofSamples = (count, { walks }) =>
        count ? `${formatCount(count)} (${formatShare(count, walks)})` : "0";
    /** @type {[string, keyof Counts, (count: number, all: Counts) => string][]} */
    const facts = [
        ["Duration", "durationNs", formatDuration],
        ["Samples", "samples", formatCount],
        ["Threads", "threads", formatCount],
        ["Processes", "processes", formatCount],
        ["Truncated", "truncated", ofSamples],
        ["Guessed", "guessed", ofSamples],
        ["Dropped", "dropped", formatCount],
    ];
    return facts
        .filter(([, key]) => counts.some((side) => side[key]))
        .map(([name, key, format]) => [
            name,
            counts.map((side) => format(side[key], side)).join(" → "),
        ]);
}
