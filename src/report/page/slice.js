// What the views show: the weights of the call tree under one filter.
"use strict";

/**
 * One figure has several parts. The first is always its weight. With wall time, the second is how
 * much of that was asleep. In a comparison, the weights before and after follow, then the numbers
 * of samples before and after.
 * @typedef {number[]} Figure
 */

class Slice {
    /**
     * @param {CallTree} tree
     * @param {Filter} filter
     * @param {Weights[]} parts one for each part of a figure
     * @param {Figure} wholes what shares are taken of
     */
    constructor(tree, filter, parts, wholes = parts.map(({ total }) => total[ROOT])) {
        this.tree = tree;
        this.profile = tree.profile;
        this.filter = filter;
        this.value = filter.value;
        this.parts = parts;
        this.weights = parts[0];
        this.wholes = wholes;
        this.whole = wholes[0];
        this.comparison = tree.profile.data.comparison;
        this.hasSleep = parts.length === 2;
    }

    /**
     * @param {CallTree} tree
     * @param {Filter} filter
     * @param {boolean} atOwnCode as CallTree.weigh() takes it
     */
    static of(tree, filter, atOwnCode = false) {
        const { value } = filter;
        const { comparison, series } = tree.profile.data;
        const filters = [filter];
        if (comparison) {
            for (const column of /** @type {const} */ (["weight", "samples"]))
                for (const side of [0, 1])
                    filters.push({ ...filter, value: { ...value, column, series: [side] } });
        } else if (value.series.some((i) => series[i].name === "off-cpu")) {
            filters.push({ ...filter, onlyAsleep: true });
        }
        const parts = filters.map((part) => tree.weigh(part, atOwnCode));
        return new Slice(tree, filter, parts);
    }

    /** Where tables take self weights from: every sleep ends in the same few system calls. */
    atOwnCode() {
        const hasAny = this.profile.data.tallies.asleep.includes(1);
        return hasAny ? Slice.of(this.tree, this.filter, true) : this;
    }

    /**
     * Only the stacks that end in some nodes. Shares are still of the whole.
     * @param {number[]} leaves
     */
    narrowedTo(leaves) {
        const parts = this.parts.map(({ self }) => {
            const kept = new Float64Array(self.length);
            for (const leaf of leaves) kept[leaf] = self[leaf];
            return this.tree.withTotals(kept);
        });
        return new Slice(this.tree, this.filter, parts, this.wholes);
    }

    /**
     * Groups the nodes, and gives each group's figure.
     * @param {"selfBy" | "totalsBy"} sum
     * @param {number} keyCount
     * @param {(node: number) => number} keyOf gives NONE to leave the node out
     * @returns {(key: number) => Figure}
     */
    figures(sum, keyCount, keyOf) {
        const sums = this.parts.map((weights) => this.tree[sum](weights, keyCount, keyOf));
        return (key) => sums.map((byKey) => byKey[key]);
    }

    /**
     * Whether there is anything to list. A comparison lists what either side has.
     * @param {Figure} figure
     */
    isPresent(figure) {
        return this.comparison ? figure[1] + figure[2] > 0 : figure[0] > 0;
    }

    /** @param {number} weight */
    format(weight) {
        return formatWeight(weight, this.value.unit);
    }

    /** @param {Figure} figure */
    describe(figure) {
        if (this.comparison) return new Change(this, figure).describe();
        return `${this.format(figure[0])} (${formatShare(figure[0], this.whole)})`;
    }

    /** @param {Figure} figure */
    describeSleep([weight, asleep]) {
        if (!this.hasSleep) return "";
        return `running ${this.format(weight - asleep)}, asleep ${this.format(asleep)}`;
    }
}
