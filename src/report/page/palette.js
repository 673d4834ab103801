// What colours mean: kinds of frame or, in a comparison, changes.
"use strict";

/** In the order of enum page_kind in page_tree.c. */
const KINDS = [
    { colour: "native", label: "Native" },
    { colour: "native-inlined", label: "Native inlined" },
    { colour: "vm", label: "VM" },
    { colour: "interpreted", label: "Interpreted" },
    { colour: "c1", label: "C1" },
    { colour: "c2", label: "C2" },
    { colour: "c1", label: "Baseline" },
    { colour: "c2", label: "JIT" },
    { colour: "inlined", label: "Inlined" },
    { colour: "python", label: "Python" },
    { colour: "marker", label: "Marker" },
];
const MARKER = KINDS.length - 1;

const CHANGES = [
    { colour: "slower", label: "More" },
    { colour: "faster", label: "Less" },
    { colour: "marker", label: "Within sampling noise" },
];

/**
 * @param {number[]} kinds
 * @param {number} whole
 */
function describeKinds(kinds, whole) {
    const present = KINDS.map(({ label }, kind) => ({ label, weight: kinds[kind] })).filter(
        ({ weight }) => weight > 0,
    );
    if (present.length === 1) return kinds[MARKER] ? "" : present[0].label;
    return present.map(({ label, weight }) => `${label} ${formatShare(weight, whole)}`).join(", ");
}

/**
 * @param {Slice} slice
 * @param {Change} change
 */
function formatChange(slice, { before, after }) {
    if (before === after) return "0";
    return `${after < before ? "−" : "+"}${slice.format(Math.abs(after - before))}`;
}

/**
 * @param {Slice} slice
 * @param {Change} change
 */
function describeChange(slice, change) {
    const { before, after, noise } = change;
    const relative = before ? formatShare(Math.abs(after - before), before) : "new";
    const amounts = `${slice.format(before)} → ${slice.format(after)}`;
    if (before === after) return `${amounts}: no change`;
    const verdict = noise ? ", within sampling noise" : "";
    return `${amounts}: ${formatChange(slice, change)} (${relative})${verdict}`;
}

/**
 * A colour's name, and how strongly to paint it.
 * @param {Box} box
 * @returns {[string, number]}
 */
function paintOf(box) {
    if (box.slice.sides.length) {
        const { before, after, noise } = box.change();
        const relative = Math.abs(after - before) / Math.max(before, after);
        return noise ? ["marker", 1] : [after > before ? "slower" : "faster", 0.4 + 0.6 * relative];
    }
    const kinds = box.kinds();
    // Neighbours of one kind are told apart by a shade that stays with the function.
    const shade = (Math.imul(box.fn, 0x9e3779b1) >>> 24) / 255;
    return [KINDS[kinds.indexOf(Math.max(...kinds))].colour, 0.78 + 0.22 * shade];
}

/**
 * The kinds that the profile has, each with its share of the self weight.
 * @param {Slice} slice
 */
function legendItems({ profile, weights, whole }) {
    if (profile.data.comparison)
        return CHANGES.map(({ colour, label }) => element("li", {}, swatch(colour), label));
    const self = profile.selfBy(weights, KINDS.length, profile.kindOf);
    const present = new Set(profile.data.frames.kind);
    return KINDS.flatMap(({ colour, label }, kind) => {
        if (kind === MARKER || !present.has(kind)) return [];
        const share = element("output", {}, formatShare(self[kind], whole));
        const title = "Share of the samples whose top frame is of this kind";
        return [element("li", { title }, swatch(colour), `${label} `, share)];
    });
}
