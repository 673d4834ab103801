// Numbers and names as text. Numbers are spelled as the command line spells them.
"use strict";

const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} count */
function formatCount(count) {
    return COUNT_FORMAT.format(count);
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
function formatCountOf(count, one, many = `${one}s`) {
    return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/**
 * As printf does it: an exact half goes to the even digit, where toFixed() always goes up.
 * @param {number} number
 * @param {number} digits
 */
function formatFixed(number, digits) {
    const isHalf = (number * 2 ** (digits + 1)) % 2 === 1;
    const below = Math.floor(number * 10 ** digits);
    return (isHalf && below % 2 === 0 ? below / 10 ** digits : number).toFixed(digits);
}

/** @param {number} ns */
function formatDuration(ns) {
    if (ns >= 999950000) return `${formatFixed(ns / 1e9, 2)} s`;
    if (ns >= 999950) return `${formatFixed(ns / 1e6, 1)} ms`;
    return ns >= 1000 ? `${formatFixed(ns / 1e3, 1)} us` : `${formatCount(ns)} ns`;
}

/** @param {number} bytes */
function formatSize(bytes) {
    const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let unit = 0;
    for (; bytes >= 1023.95 && unit < units.length - 1; unit++) bytes /= 1024;
    return `${formatFixed(bytes, unit ? 1 : 0)} ${units[unit]}`;
}

/**
 * @param {number} weight
 * @param {string} unit
 */
function formatWeight(weight, unit) {
    if (weight === 0 || unit === "count") return formatCount(weight);
    if (unit === "nanoseconds") return formatDuration(weight);
    return unit === "bytes" ? formatSize(weight) : `${formatCount(weight)} ${unit}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
    return `${formatFixed(whole ? (100 * part) / whole : 0, 2)}%`;
}

/** @param {string} name of a metric */
function valueTitle(name) {
    return name.replace("cpu", "CPU").replace(/^./, (first) => first.toUpperCase());
}

/** A Java package, a Go import path, or namespaces. */
const QUALIFIER = /^(?:(?:[a-z_]\w*\.)+(?=[A-Z])|(?:[\w.-]+\/)+(?=[\w-]+\.)|(?:[a-z_]\w*::)+)/;

/**
 * The start of a name that says least, and the rest.
 * @param {string} name
 */
function splitQualifier(name) {
    const qualifier = QUALIFIER.exec(name)?.[0] ?? "";
    return [qualifier, name.slice(qualifier.length)];
}

/**
 * Fits a name to a number of letters. Its qualifier goes first, then its template arguments.
 * @param {string} name
 * @param {number} letters
 */
function shorten(name, letters) {
    let short = name.length > letters ? splitQualifier(name)[1] : name;
    if (short.length > letters) short = withoutTemplateArguments(short);
    return short.length > letters ? `${short.slice(0, letters - 1)}…` : short;
}

/** @param {string} name */
function withoutTemplateArguments(name) {
    let [kept, depth] = ["", 0];
    for (const letter of name) {
        if (depth === 0) kept += letter;
        if (letter === "<" && (depth > 0 || /\w<$/.test(kept.slice(-2)))) depth++;
        if (letter === ">" && depth > 0 && --depth === 0) kept += "…>";
    }
    return depth === 0 ? kept : name;
}
