// Weight over time, for drawing.
"use strict";

/** Weight in equal steps of time. Weight can be added over a span of any length at one cost. */
class Histogram {
    /** @param {number} steps */
    constructor(steps) {
        this.sums = new Float64Array(steps + 1);
        /** How the weight that fills whole steps changes at each. */
        this.slopes = new Float64Array(steps + 1);
    }

    /**
     * What lies before step 0 is left out.
     * @param {number} weight
     * @param {number} start in steps, with a fraction
     * @param {number} end
     */
    spread(weight, start, end) {
        const rate = weight / (end - start);
        this.changeRate(Math.max(0, start), rate);
        this.changeRate(end, -rate);
    }

    /**
     * @param {number} at
     * @param {number} change
     */
    changeRate(at, change) {
        const step = Math.floor(at);
        this.sums[step] -= change * (at - step);
        this.slopes[step] += change;
    }

    values() {
        let rate = 0;
        const sums = this.sums.map((sum, step) => sum + (rate += this.slopes[step]));
        // Rounding leaves a trace of each span after its end.
        const least = 1e-9 * peakOf(sums);
        return sums.subarray(0, -1).map((sum) => (sum > least ? sum : 0));
    }
}

/** What a process records this near its end is taken for its last accounts. */
const CLOSING_NS = 100e6;

/**
 * Time is recorded when it has passed, and sometimes long after: when a process ends, so does the
 * [unsampled] time of all its threads. So each row is spread over the time that it can have taken.
 */
class Load {
    /**
     * @param {Profile} profile
     * @param {TimelineData} timeline
     */
    constructor(profile, { slotNs }) {
        const { rows, tallies, threads } = profile.data;
        this.data = profile.data;
        this.slotNs = slotNs;
        /** By thread: where its last sample ends, or else where its process starts. */
        this.sampledUntil = threads.map(({ sinceNs }) => sinceNs / slotNs);
        const ends = threads.map(() => 0);
        for (let tally = 0, row = 0; tally < tallies.rows.length; tally++) {
            const thread = tallies.thread[tally];
            for (const after = row + tallies.rows[tally]; row < after; row++) {
                const end = rows.slot[row] + 1;
                ends[thread] = Math.max(ends[thread], end);
                if (rows.samples[row] && !tallies.asleep[tally])
                    this.sampledUntil[thread] = Math.max(this.sampledUntil[thread], end);
            }
        }
        /** @type {Map<string, number>} */
        const last = new Map();
        threads.forEach(({ process }, i) =>
            last.set(process, Math.max(last.get(process) ?? 0, ends[i])),
        );
        /** By thread. */
        this.closingFrom = threads.map(
            ({ process }) => (last.get(process) ?? 0) - CLOSING_NS / slotNs,
        );
    }

    /**
     * Where a row of time begins, in slots. A thread uses no more than one core.
     * @param {number} tally
     * @param {number} row
     */
    startOf(tally, row) {
        const { rows, tallies, threads } = this.data;
        const thread = tallies.thread[tally];
        const end = rows.slot[row] + 1;
        const latest = end - Math.max(1, rows.weight[row] / this.slotNs);
        if (rows.samples[row] || tallies.asleep[tally]) return latest;
        const isLate = threads[thread].tid === 0 || end >= this.closingFrom[thread];
        return isLate ? Math.min(latest, this.sampledUntil[thread]) : latest;
    }

    /**
     * @param {CallTree} tree
     * @param {Filter} filter its time range is ignored
     * @param {number} slotsPerStep
     * @param {(tally: number) => Histogram | undefined} histogramOf
     */
    spread(tree, filter, slotsPerStep, histogramOf) {
        const isTime = filter.value.unit === "nanoseconds";
        tree.eachRow({ ...filter, from: 0, to: Infinity }, (tally, amount, row) => {
            const end = this.data.rows.slot[row] + 1;
            const start = isTime ? this.startOf(tally, row) : end - 1;
            histogramOf(tally)?.spread(amount, start / slotsPerStep, end / slotsPerStep);
        });
    }
}

/** @param {Iterable<number>} values too many to be a call's arguments */
function peakOf(values) {
    let peak = 0;
    for (const value of values) peak = Math.max(peak, value);
    return peak;
}

/**
 * @param {Value} value
 * @param {number} weight
 * @param {number} ns that it took
 */
function formatRate({ name, unit }, weight, ns) {
    if (unit !== "nanoseconds") return `${formatWeight(Math.round((weight * 1e9) / ns), unit)}/s`;
    return `${(weight / ns).toFixed(1)} ${name === "cpu" ? "cores" : "threads"}`;
}
