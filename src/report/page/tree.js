// The boxes of a flame graph. A box finds its children when first asked, so only the part of the
// tree that is wide enough to see is ever built.
"use strict";

/** One function at one place in the graph. It merges nodes that differ only in kind. */
class Box {
    /**
     * @param {Slice} slice
     * @param {boolean} inverted
     * @param {Box | null} parent
     * @param {number} fn
     */
    constructor(slice, inverted, parent, fn) {
        this.slice = slice;
        this.inverted = inverted;
        this.parent = parent;
        this.fn = fn;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.weight = parent ? 0 : slice.whole;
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
        const { profile, weights } = this.slice;
        const values = this.inverted ? weights.self : weights.total;
        /** @type {Map<number, Box>} */
        const found = new Map();
        this.eachNext((node, source) => {
            if (!values[source]) return;
            const fn = profile.functionOf[node];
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
        const { parent, end, size } = this.slice.profile;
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

    /** @param {Weights} weights */
    valuesIn(weights) {
        return this.inverted && this.parent ? weights.self : weights.total;
    }

    /** The box's weight for each kind of frame. */
    kinds() {
        const values = this.valuesIn(this.slice.weights);
        const { kindOf } = this.slice.profile;
        const sums = KINDS.map(() => 0);
        this.nodes.forEach((node, i) => (sums[kindOf[node]] += values[this.sources[i]]));
        return sums;
    }

    change() {
        const sides = this.slice.sides.map((side) => this.valuesIn(side));
        return this.slice.change(
            sides.map((values) => this.sources.reduce((sum, node) => sum + values[node], 0)),
        );
    }

    /** The boxes from the root down to this one. */
    path() {
        const path = [];
        for (let box = /** @type {Box | null} */ (this); box; box = box.parent) path.push(box);
        return path.reverse();
    }

    /**
     * From this root, the box with the same path as one of another tree, or the nearest above it.
     * @param {Box} other
     */
    follow(other) {
        let box = /** @type {Box} */ (this);
        for (const step of other.path().slice(1)) {
            const next = box.children.find((child) => child.fn === step.fn);
            if (!next) break;
            box = next;
        }
        return box;
    }

    /** Its name, then lines of figures. */
    describe() {
        const { slice } = this;
        const { profile, whole } = slice;
        const lines = [profile.names[this.fn], profile.moduleOf(this.fn)];
        /** @param {number} weight */
        const part = (weight) => `${slice.format(weight)}, ${formatShare(weight, whole)}`;
        if (slice.sides.length) {
            lines.push(describeChange(slice, this.change()));
        } else {
            const self = this.nodes.reduce((sum, node) => sum + slice.weights.self[node], 0);
            lines.push(`${part(this.weight)} of all`);
            if (self && !this.inverted) lines.push(`self ${part(self)}`);
            lines.push(describeKinds(this.kinds(), this.weight));
        }
        return lines.filter(Boolean);
    }
}
