// The call tree once it is shaped, and sums over it. Each sum is one pass over typed arrays.
"use strict";

/**
 * Weight by node: in the node itself, and with all that it calls.
 * @typedef {{self: Float64Array, total: Float64Array}} Weights
 */

const ROOT = 0;

class CallTree {
    /**
     * @param {Profile} profile
     * @param {Shape} shape
     */
    constructor(profile, shape) {
        const { frames, kinds } = profile.data;
        const { depths, frameOf, placeOf } = shape.apply();
        this.profile = profile;
        this.shape = shape;
        this.size = depths.length;
        /** For each node of the data, the one that takes its weight, or NONE. */
        this.placeOf = placeOf;
        this.functionOf = new Int32Array(this.size);
        this.kindOf = new Int32Array(this.size);
        this.lineOf = new Int32Array(this.size);
        this.parent = new Int32Array(this.size);
        /** The node on the path to each that is most the program's own code. */
        this.ownerOf = new Int32Array(this.size);
        /** The descendants of a node are the nodes after it and before its end. */
        this.end = new Int32Array(this.size).fill(this.size);
        /** @type {number[]} */
        const path = [];
        for (let node = 0; node < this.size; node++) {
            while (path.length > depths[node]) this.end[path.pop() ?? ROOT] = node;
            this.parent[node] = path.at(-1) ?? ROOT;
            this.functionOf[node] = frames.function[frameOf[node]];
            this.kindOf[node] = frames.kind[frameOf[node]];
            this.lineOf[node] = frames.line[frameOf[node]];
            const owner = this.ownerOf[this.parent[node]];
            const isMarker = kinds[this.kindOf[node]] === "marker";
            const outranks = frames.rank[frameOf[owner]] > frames.rank[frameOf[node]];
            this.ownerOf[node] = outranks && !isMarker ? owner : node;
            path.push(node);
        }
    }

    /**
     * The rows that pass both the filter and the shape.
     * @param {Filter} filter
     * @param {(tally: number, amount: number, row: number) => void} visit
     */
    eachRow(filter, visit) {
        const { node } = this.profile.data.tallies;
        this.profile.eachRow(filter, (tally, amount, row) => {
            if (this.placeOf[node[tally]] !== NONE) visit(tally, amount, row);
        });
    }

    /**
     * @param {Filter} filter
     * @param {boolean} atOwnCode whether time asleep goes to the owner of its node
     */
    weigh(filter, atOwnCode = false) {
        const { node, asleep } = this.profile.data.tallies;
        const self = new Float64Array(this.size);
        this.eachRow(filter, (tally, amount) => {
            const place = this.placeOf[node[tally]];
            self[atOwnCode && asleep[tally] ? this.ownerOf[place] : place] += amount;
        });
        return this.withTotals(self);
    }

    /** @param {Filter} filter */
    weighThreads(filter) {
        const { tallies, threads } = this.profile.data;
        const weights = new Float64Array(threads.length);
        this.eachRow(filter, (tally, amount) => (weights[tallies.thread[tally]] += amount));
        return weights;
    }

    /**
     * @param {Float64Array} self
     * @returns {Weights}
     */
    withTotals(self) {
        const total = self.slice();
        for (let at = this.size - 1; at > ROOT; at--) total[this.parent[at]] += total[at];
        return { self, total };
    }

    /**
     * For each key, the weight of the stacks that have a node with it. A stack counts once,
     * however often it recurses.
     * @param {Weights} weights
     * @param {number} keyCount
     * @param {(node: number) => number} keyOf gives NONE to leave the node out
     */
    totalsBy(weights, keyCount, keyOf) {
        const totals = new Float64Array(keyCount);
        const countedUntil = new Int32Array(keyCount);
        for (let node = ROOT + 1; node < this.size; node++) {
            const key = keyOf(node);
            if (key === NONE || node < countedUntil[key]) continue;
            totals[key] += weights.total[node];
            countedUntil[key] = this.end[node];
        }
        return totals;
    }

    /**
     * For each key, the weight of the stacks that end in a node with it.
     * @param {Weights} weights
     * @param {number} keyCount
     * @param {(node: number) => number} keyOf gives NONE to leave the node out
     */
    selfBy(weights, keyCount, keyOf) {
        const sums = new Float64Array(keyCount);
        for (let node = ROOT + 1; node < this.size; node++) {
            const key = keyOf(node);
            if (key !== NONE) sums[key] += weights.self[node];
        }
        return sums;
    }
}
