// Numbers as text, and small helpers for the DOM. Names only ever reach it as text nodes.
"use strict";

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function byId(id, type) {
    const found = document.getElementById(id);
    if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
    return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
}

/** @param {string} colour the name of a colour in the style sheet */
function swatch(colour) {
    const made = element("span", { className: "swatch" });
    made.style.background = `var(--${colour})`;
    return made;
}

/** @param {string} name */
function themeColour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Clears a canvas, and sizes it so that it is drawn on in CSS pixels and stays sharp.
 * @param {HTMLCanvasElement} canvas
 */
function freshContext(canvas) {
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    return context;
}

const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} count */
function formatCount(count) {
    return COUNT_FORMAT.format(count);
}

/** @param {number} ns */
function formatDuration(ns) {
    const units = ["ns", "µs", "ms", "s"];
    let unit = 0;
    for (; ns >= 999.5 && unit < units.length - 1; unit++) ns /= 1000;
    if (ns === 0) return "0";
    return `${ns >= 99.95 || unit === 0 ? formatCount(ns) : ns.toPrecision(3)} ${units[unit]}`;
}

/** @param {number} bytes */
function formatSize(bytes) {
    const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let unit = 0;
    for (; bytes >= 1023.95 && unit < units.length - 1; unit++) bytes /= 1024;
    return bytes === 0 ? "0" : `${bytes.toFixed(unit ? 1 : 0)} ${units[unit]}`;
}

/**
 * @param {number} weight
 * @param {string} unit
 */
function formatWeight(weight, unit) {
    if (unit === "nanoseconds") return formatDuration(weight);
    if (unit === "bytes") return formatSize(weight);
    return unit === "count" ? formatCount(weight) : `${formatCount(weight)} ${unit}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
    const percent = whole ? (100 * part) / whole : 0;
    return percent > 0 && percent < 0.005
        ? "<0.01%"
        : `${percent.toFixed(percent > 0 && percent < 1 ? 2 : 1)}%`;
}
