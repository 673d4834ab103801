// What colours mean: kinds of frame or, in a comparison, changes.
"use strict";

/**
 * The kinds that page_frames.c names, in the legend's order. Each language has a hue.
 * @type {Record<string, {colour: string, label: string, language?: string, isNotCode?: boolean}>}
 */
const KINDS = {
    kernel: { colour: "kernel", label: "Kernel", language: "native" },
    native: { colour: "native", label: "Native", language: "native" },
    "native inlined": { colour: "native-inlined", label: "Native inlined", language: "native" },
    vm: { colour: "vm", label: "VM", language: "native" },
    stub: { colour: "stub", label: "Stub" },
    "java interpreted": { colour: "interpreted", label: "Java interpreted", language: "java" },
    "java baseline": { colour: "c1", label: "C1", language: "java" },
    "java optimized": { colour: "c2", label: "C2", language: "java" },
    java: { colour: "c2", label: "Java", language: "java" },
    "java inlined": { colour: "inlined", label: "Java inlined", language: "java" },
    python: { colour: "python", label: "Python", language: "python" },
    go: { colour: "go", label: "Go", language: "go" },
    "go inlined": { colour: "go-inlined", label: "Go inlined", language: "go" },
    "js interpreted": { colour: "js-interpreted", label: "JS interpreted", language: "js" },
    "js baseline": { colour: "js-baseline", label: "JS baseline", language: "js" },
    "js optimized": { colour: "js", label: "JS optimised", language: "js" },
    js: { colour: "js", label: "JavaScript", language: "js" },
    "js inlined": { colour: "js-inlined", label: "JS inlined", language: "js" },
    interpreted: { colour: "interpreted", label: "Interpreted" },
    baseline: { colour: "c1", label: "Baseline" },
    optimized: { colour: "c2", label: "JIT" },
    inlined: { colour: "inlined", label: "Inlined" },
    type: { colour: "type", label: "Type", isNotCode: true },
    marker: { colour: "marker", label: "", isNotCode: true },
};

/** @type {Record<string, string>} by the names that `--language` takes */
const LANGUAGES = { java: "Java", python: "Python", go: "Go", js: "JavaScript", native: "native" };

const CHANGES = [
    { colour: "slower", label: "More" },
    { colour: "faster", label: "Less" },
    { colour: "marker", label: "~ Within sampling noise" },
];

/**
 * @param {Profile} profile
 * @param {number[] | Float64Array} weights by kind
 */
function heaviestKind(profile, weights) {
    return KINDS[profile.data.kinds[weights.indexOf(Math.max(...weights))]];
}

/**
 * The kinds that have a label and a weight, in the legend's order.
 * @param {Profile} profile
 * @param {ArrayLike<number>} weights by kind
 */
function kindsPresent(profile, weights) {
    return Object.entries(KINDS)
        .map(([name, look]) => ({ ...look, kind: profile.data.kinds.indexOf(name) }))
        .filter(({ label, kind }) => label && weights[kind] > 0);
}

/**
 * @param {Profile} profile
 * @param {number[]} weights by kind
 * @param {number} whole
 */
function describeKinds(profile, weights, whole) {
    const present = kindsPresent(profile, weights);
    if (present.length === 1) return present[0].label;
    return present.map((k) => `${k.label} ${formatShare(weights[k.kind], whole)}`).join(", ");
}

/**
 * A colour's name, and how strongly to paint it.
 * @param {Box} box
 * @returns {[string, number]}
 */
function paintOf(box) {
    if (box.slice.comparison) {
        const { before, after, size, isNoise, colour } = new Change(box.slice, box.figure());
        return [colour, isNoise ? 1 : 0.4 + (0.6 * size) / Math.max(before, after)];
    }
    // Neighbours of one kind are told apart by a shade that stays with the function.
    const shade = (Math.imul(box.fn, 0x9e3779b1) >>> 24) / 255;
    return [heaviestKind(box.slice.profile, box.kinds()).colour, 0.78 + 0.22 * shade];
}

/**
 * Stripes to lay over the part of a box that was asleep.
 * @param {CanvasRenderingContext2D} context
 */
function sleepPattern(context) {
    const tile = element("canvas", { width: 6, height: 6 });
    const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    pen.fillStyle = pen.strokeStyle = themeColour("page");
    pen.globalAlpha = 0.5;
    pen.fillRect(0, 0, 6, 6);
    pen.stroke(new Path2D("M-1 7L7-1M-1 1L1-1M5 7L7 5"));
    return /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat"));
}

/**
 * The kinds that the slice has, each with its share of the self weight.
 * @param {Slice} slice
 */
function legendItems({ profile, tree, weights, wholes, hasSleep, comparison }) {
    if (comparison)
        return CHANGES.map(({ colour, label }) => element("li", {}, swatch(colour), label));
    /** @type {(sample: HTMLElement, label: string, weight: number, title: string) => HTMLElement} */
    const item = (sample, label, weight, title) =>
        element(
            "li",
            { title },
            sample,
            `${label} `,
            element("output", {}, formatShare(weight, wholes[0])),
        );
    const count = profile.data.kinds.length;
    const self = tree.selfBy(weights, count, (node) => tree.kindOf[node]);
    const total = tree.totalsBy(weights, count, (node) => tree.kindOf[node]);
    const items = kindsPresent(profile, total).map(({ colour, label, kind }) =>
        item(swatch(colour), label, self[kind], "Share of the stacks that end in this kind"),
    );
    const stripes = element("span", { className: "swatch asleep" });
    if (hasSleep) items.push(item(stripes, "Asleep", wholes[1], "Share of the time off the CPU"));
    return items;
}
