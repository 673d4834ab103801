// The profile, and sums over a chosen part of it. Each sum is one pass over typed arrays.
"use strict";

/**
 * What page_data.c writes. Tables are stored by column.
 * @typedef {object} PageData
 * @property {string} command
 * @property {string[]} notes
 * @property {string} metric
 * @property {string} unit of the weights: "nanoseconds", "bytes", "count" or any other
 * @property {string[]} series the metrics, or the two sides of a comparison
 * @property {string[]} otherUnits of the last series, which are no part of `metric`
 * @property {{normalize: boolean, isExact: boolean}} [comparison]
 * @property {Counts} counts
 * @property {string[]} modules
 * @property {{name: string[], module: number[]}} functions
 * @property {{function: number[], kind: number[]}} frames a kind is an index into KINDS
 * @property {{depth: number[], frame: number[]}} nodes the call tree in preorder, root first
 * @property {TimelineData} [timeline]
 * @property {Record<"node" | "thread" | "slot" | "series" | "weight" | "samples", number[]>} rows
 *
 * @typedef {object} TimelineData
 * @property {number} slots how many equal parts it has
 * @property {number} slotNs
 * @property {{pid: number, name: string}[]} processes
 * @property {{process: number, tid: number, name: string}[]} threads
 * @property {Level[]} levels
 *
 * The most that a metric such as nativelive held in each slot.
 * @typedef {{name: string, unit: string, bySlot: number[]}} Level
 *
 * @typedef {Record<"durationNs" | "samples" | "truncated" | "guessed" | "dropped", number>} Counts
 *
 * A part of the profile: slots from `from` up to `to`. The others are indexes, or ANY.
 * @typedef {Record<"series" | "process" | "thread" | "from" | "to", number>} Filter
 *
 * Weight by node: in the node itself, and with all that it calls.
 * @typedef {{self: Float64Array, total: Float64Array}} Weights
 *
 * The weights of a comparison's two sides, at one scale.
 * @typedef {{before: number, after: number, noise: boolean}} Change
 */

const ANY = -1;
const ROOT = 0;
const NOISE_DEVIATIONS = 3;

class Profile {
    /** @param {PageData} data */
    constructor(data) {
        const { depth, frame } = data.nodes;
        this.data = data;
        /** How many series ANY stands for. */
        this.mainSeries = data.series.length - data.otherUnits.length;
        this.names = data.functions.name;
        this.size = depth.length;
        this.functionOf = new Int32Array(this.size);
        this.kindOf = new Uint8Array(this.size);
        this.parent = new Int32Array(this.size);
        /** The descendants of a node are the nodes after it and before its end. */
        this.end = new Int32Array(this.size).fill(this.size);
        /** @type {number[]} */
        const path = [];
        for (let node = 0; node < this.size; node++) {
            while (path.length > depth[node]) this.end[path.pop() ?? ROOT] = node;
            this.parent[node] = path.at(-1) ?? ROOT;
            this.functionOf[node] = data.frames.function[frame[node]];
            this.kindOf[node] = data.frames.kind[frame[node]];
            path.push(node);
        }
    }

    /** @param {number} series */
    unitOf(series) {
        return this.data.otherUnits[series - this.mainSeries] ?? this.data.unit;
    }

    /** @param {number} fn */
    moduleOf(fn) {
        return this.data.modules[this.data.functions.module[fn]];
    }

    /**
     * @param {Filter} filter
     * @param {(row: number) => void} visit
     */
    eachRow(filter, visit) {
        const { rows } = this.data;
        const threads = this.data.timeline?.threads ?? [];
        for (let row = 0; row < rows.node.length; row++) {
            const thread = rows.thread[row];
            const series = rows.series[row];
            if (filter.series === ANY ? series >= this.mainSeries : series !== filter.series)
                continue;
            if (filter.thread !== ANY && thread !== filter.thread) continue;
            if (filter.process !== ANY && threads[thread].process !== filter.process) continue;
            if (rows.slot[row] >= filter.from && rows.slot[row] < filter.to) visit(row);
        }
    }

    /**
     * @param {Filter} filter
     * @param {number[]} column
     * @returns {Weights}
     */
    weigh(filter, column = this.data.rows.weight) {
        const { node } = this.data.rows;
        const self = new Float64Array(this.size);
        this.eachRow(filter, (row) => (self[node[row]] += column[row]));
        const total = self.slice();
        for (let at = this.size - 1; at > ROOT; at--) total[this.parent[at]] += total[at];
        return { self, total };
    }

    /**
     * For each key, the weight of the stacks that have a node with it. A stack counts once,
     * however often it recurses.
     * @param {Weights} weights
     * @param {number} keyCount
     * @param {(node: number) => number} keyOf gives ANY to leave the node out
     */
    totalsBy(weights, keyCount, keyOf) {
        const totals = new Float64Array(keyCount);
        const countedUntil = new Int32Array(keyCount);
        for (let node = ROOT + 1; node < this.size; node++) {
            const key = keyOf(node);
            if (key === ANY || node < countedUntil[key]) continue;
            totals[key] += weights.total[node];
            countedUntil[key] = this.end[node];
        }
        return totals;
    }

    /**
     * @param {Weights} weights
     * @param {number} keyCount
     * @param {Int32Array | Uint8Array} keys by node
     */
    selfBy(weights, keyCount, keys) {
        const sums = new Float64Array(keyCount);
        for (let node = ROOT + 1; node < this.size; node++) sums[keys[node]] += weights.self[node];
        return sums;
    }

    /** @param {Weights} weights */
    byFunction(weights) {
        return {
            self: this.selfBy(weights, this.names.length, this.functionOf),
            total: this.totalsBy(weights, this.names.length, (node) => this.functionOf[node]),
        };
    }

    /**
     * @param {Weights} weights
     * @param {number} fn
     */
    callers(weights, fn) {
        const { functionOf, parent } = this;
        return this.totalsBy(weights, this.names.length, (node) =>
            functionOf[node] === fn && parent[node] !== ROOT ? functionOf[parent[node]] : ANY,
        );
    }

    /**
     * @param {Weights} weights
     * @param {number} fn
     */
    callees(weights, fn) {
        const { functionOf, parent } = this;
        return this.totalsBy(weights, this.names.length, (node) =>
            functionOf[parent[node]] === fn ? functionOf[node] : ANY,
        );
    }

    /**
     * Which functions hold the query, as plain text or else as a regular expression. Case
     * matters only when the query has a capital.
     * @param {string} query
     */
    search(query) {
        const flags = query === query.toLowerCase() ? "i" : "";
        /** @param {string} source */
        const matching = (source) => {
            const pattern = new RegExp(source, flags);
            return this.names.map((name) => pattern.test(name));
        };
        // "[unsampled]" and "operator()" are valid patterns, but are meant as they stand.
        const plain = matching(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
        try {
            return plain.includes(true) ? plain : matching(query);
        } catch {
            return plain;
        }
    }
}

/** What the views show: the weights under one filter and, in a comparison, those of each side. */
class Slice {
    /**
     * @param {Profile} profile
     * @param {Filter} filter
     */
    constructor(profile, filter) {
        this.profile = profile;
        this.unit = profile.unitOf(filter.series);
        this.weights = profile.weigh(filter);
        this.whole = this.weights.total[ROOT];
        const { comparison, rows } = profile.data;
        /** The weights before and after, then the numbers of samples before and after. */
        this.sides = (comparison ? [rows.weight, rows.samples] : []).flatMap((column) =>
            [0, 1].map((series) => profile.weigh({ ...filter, series }, column)),
        );
    }

    /**
     * Judges a change as diff_change() does for the text of `sigwalk diff`.
     * @param {number[]} parts a sum from each of `sides`
     * @returns {Change}
     */
    change(parts) {
        const { normalize, isExact } = this.profile.data.comparison ?? {};
        const totals = this.sides.map((side) => side.total[ROOT]);
        const scale = normalize && totals[0] ? totals[1] / totals[0] : 1;
        const [before, after] = [parts[0] * scale, parts[1]];
        if (isExact) return { before, after, noise: before === after };
        const [oneBefore, oneAfter] = [0, 1].map((side) => {
            const basis = parts[side + 2] ? parts : totals;
            return basis[side + 2] ? basis[side] / basis[side + 2] : 0;
        });
        const mean = (before + after) / 2;
        let variance = mean * (oneBefore * scale + oneAfter);
        if (normalize && totals[1]) variance *= Math.max(0, 1 - mean / totals[1]);
        const noise = Math.abs(after - before) <= NOISE_DEVIATIONS * Math.sqrt(variance) + 0.5;
        return { before, after, noise };
    }

    /** @param {number} weight */
    format(weight) {
        return formatWeight(weight, this.unit);
    }
}
