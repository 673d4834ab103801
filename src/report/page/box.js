// The boxes of a flame graph. A box finds its children when first asked, so only the part of the
// tree that is wide enough to see is ever built.
"use strict";

/** One function at one place in the graph. It merges nodes that differ only in kind or line. */
class Box {
    /**
     * @param {Slice} slice
     * @param {boolean} inverted
     * @param {Box | null} parent
     * @param {number} fn
     */
    constructor(slice, inverted, parent = null, fn = slice.tree.functionOf[ROOT]) {
        this.slice = slice;
        this.inverted = inverted;
        this.parent = parent;
        this.fn = fn;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.weight = parent ? 0 : slice.weights.total[ROOT];
        /** @type {number[]} the nodes of the call tree that the box shows */
        this.nodes = parent ? [] : [ROOT];
        /** @type {number[]} for each, the node whose weight it brings: if inverted, its leaf */
        this.sources = inverted && parent ? [] : this.nodes;
        /** @type {Box[] | null} */
        this.knownChildren = null;
    }

    /** Heaviest first. */
    get children() {
        return (this.knownChildren ??= this.findChildren());
    }

    findChildren() {
        const { tree, weights, parts, comparison } = this.slice;
        const which = this.inverted ? "self" : "total";
        const values = weights[which];
        // A change needs the nodes of both sides, whichever gives the widths.
        const [one, other] = comparison ? [parts[1][which], parts[2][which]] : [values, values];
        /** @type {Map<number, Box>} */
        const found = new Map();
        this.eachNext((node, source) => {
            if (!one[source] && !other[source]) return;
            const fn = tree.functionOf[node];
            let child = found.get(fn);
            if (!child) found.set(fn, (child = new Box(this.slice, this.inverted, this, fn)));
            child.weight += values[source];
            child.nodes.push(node);
            if (this.inverted) child.sources.push(source);
        });
        return [...found.values()].sort((a, b) => b.weight - a.weight || a.fn - b.fn);
    }

    /** @param {(node: number, source: number) => void} visit */
    eachNext(visit) {
        const { parent, end, size } = this.slice.tree;
        if (!this.inverted) {
            for (const node of this.nodes)
                for (let next = node + 1; next < end[node]; next = end[next]) visit(next, next);
        } else if (!this.parent) {
            for (let leaf = ROOT + 1; leaf < size; leaf++) visit(leaf, leaf);
        } else {
            this.nodes.forEach((node, i) => {
                if (parent[node] !== ROOT) visit(parent[node], this.sources[i]);
            });
        }
    }

    /** The nodes in which the box's stacks end. */
    leaves() {
        if (this.inverted) return this.sources;
        const { end } = this.slice.tree;
        return this.nodes.flatMap((node) =>
            Array.from({ length: end[node] - node }, (_, i) => node + i),
        );
    }

    /** @returns {"self" | "total"} what its sources bring */
    get share() {
        return this.inverted && this.parent ? "self" : "total";
    }

    /** @returns {Figure} */
    figure(share = this.share) {
        return this.slice.parts.map((weights) =>
            this.sources.reduce((sum, node) => sum + weights[share][node], 0),
        );
    }

    /** The box's weight for each kind of frame. */
    kinds() {
        const { weights, tree, profile } = this.slice;
        const values = weights[this.share];
        const sums = profile.data.kinds.map(() => 0);
        this.nodes.forEach((node, i) => (sums[tree.kindOf[node]] += values[this.sources[i]]));
        return sums;
    }

    /** The boxes from the root down to this one. */
    path() {
        const path = [];
        for (let box = /** @type {Box | null} */ (this); box; box = box.parent) path.push(box);
        return path.reverse();
    }

    /** Its path as text, for follow(). */
    route() {
        const keys = this.path().map(({ fn }) => this.slice.profile.keyOf(fn));
        return keys.slice(1).join(".");
    }

    /**
     * The box at the end of a route. One whose samples are all filtered out has no weight.
     * @param {string} route
     */
    follow(route) {
        const { profile, tree } = this.slice;
        let box = /** @type {Box} */ (this);
        for (const key of route.split(".")) {
            const next = key ? box.children.find(({ fn }) => profile.keyOf(fn) === key) : box;
            const fn = next ? next.fn : profile.functionWithKey(key);
            if (fn === NONE) break;
            box =
                next ?? (tree.shape.shows[fn] ? new Box(this.slice, this.inverted, box, fn) : box);
        }
        return box;
    }

    /** Its name, then lines of figures. */
    describe() {
        const { slice } = this;
        const figure = this.figure();
        const self = this.figure("self");
        return [
            slice.profile.names[this.fn],
            slice.profile.moduleOf(this.fn),
            slice.describe(figure),
            slice.describeSleep(figure),
            !this.inverted && slice.isPresent(self) ? `self ${slice.describe(self)}` : "",
            slice.comparison ? "" : describeKinds(slice.profile, this.kinds(), this.weight),
        ].filter(Boolean);
    }
}
