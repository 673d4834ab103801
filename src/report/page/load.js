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

/**
 * Time is recorded when it has passed, and sometimes long after: a whole tree's [unsampled] time
 * comes at its end. So each row is spread over the time that it can have taken: at one core's rate
 * for a thread, and over the life of its process otherwise.
 * @param {CallTree} tree
 * @param {Filter} filter its time range is ignored
 * @param {number} slotsPerStep
 * @param {(tally: number) => Histogram | undefined} histogramOf
 */
function spreadLoad(tree, filter, slotsPerStep, histogramOf) {
    const { rows, tallies, threads, timeline } = tree.profile.data;
    const slotNs = timeline?.slotNs ?? 1;
    const isTime = filter.value.unit === "nanoseconds";
    tree.eachRow({ ...filter, from: 0, to: Infinity }, (tally, amount, row) => {
        const end = rows.slot[row] + 1;
        const since = (threads[tallies.thread[tally]].sinceNs ?? Infinity) / slotNs;
        const start = isTime ? Math.min(end - 1, end - amount / slotNs, since) : end - 1;
        histogramOf(tally)?.spread(amount, start / slotsPerStep, end / slotsPerStep);
    });
}

/** @param {Iterable<number>} values too many to be a call's arguments */
function peakOf(values) {
    let peak = 0;
    for (const value of values) peak = Math.max(peak, value);
    return peak;
}

/**
 * @param {Slice} slice
 * @param {number} weight
 * @param {number} ns that it took
 */
function formatRate(slice, weight, ns) {
    if (slice.value.unit !== "nanoseconds")
        return `${slice.format(Math.round((weight * 1e9) / ns))}/s`;
    return `${(weight / ns).toFixed(1)} ${slice.value.name === "cpu" ? "cores" : "threads"}`;
}
