// Tables of figures, and the columns that they are made of. A row is known by a number.
"use strict";

/** By the values of aria-sort. */
const ORDERS = {
    ascending: "lowest first",
    descending: "highest first",
    other: "largest change first, up or down, and noise last",
};

/**
 * @typedef {keyof typeof ORDERS} Order
 *
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {Order[]} orders what clicks on its heading go through
 * @property {(row: number, order: Order) => number | string} key what it sorts by
 * @property {(row: number) => HTMLTableCellElement | null} cell none if the one before spans it
 */

/** @type {Order[]} */
const LARGEST_FIRST = ["descending", "ascending"];
/** @type {Order[]} */
const ALPHABETICAL = ["ascending", "descending"];
/** Even the largest noise sorts below the smallest real change. */
const NOISE_DISCOUNT = 2 ** -64;

/**
 * @param {HTMLTableElement} table
 * @param {Column[]} columns
 * @param {number[]} rows
 */
function fillTable(table, columns, rows) {
    const headings = columns.map(({ title, className }) => element("th", { className }, title));
    const made = rows.map((row) => {
        const cells = columns.flatMap(({ cell, className }) => {
            const found = cell(row);
            found?.classList.add(className);
            return found ?? [];
        });
        return element("tr", {}, ...cells);
    });
    const head = element("thead", {}, element("tr", {}, ...headings));
    table.replaceChildren(head, element("tbody", {}, ...made));
    return headings;
}

/**
 * @param {number[]} rows
 * @param {Column} column
 * @param {Order} order
 */
function sortedBy(rows, { key, orders }, order = orders[0]) {
    const ascending = order === "ascending";
    const keyed = rows.map((row) => ({ row, key: key(row, order) }));
    keyed.sort((a, b) => (a.key === b.key ? 0 : a.key < b.key === ascending ? -1 : 1));
    return keyed.map(({ row }) => row);
}

/**
 * A share and an amount or, in a comparison, before, after and the change. The last of them is
 * the one to sort by.
 * @param {Slice} slice
 * @param {string} title
 * @param {(row: number) => Figure} figureOf
 * @returns {Column[]}
 */
function figureColumns(slice, title, figureOf) {
    if (slice.comparison) return changeColumns(title, (row) => new Change(slice, figureOf(row)));
    const amount = amountColumn(slice, title, (row) => figureOf(row)[0]);
    /** @param {number} row */
    const cell = (row) => withShareBar(element("td", {}), figureOf(row)[0], slice.whole);
    return [{ ...amount, title: `${title} %`, className: "share", cell }, amount];
}

/**
 * @param {Slice} slice
 * @param {(row: number) => Figure} figureOf
 */
function sleepColumns(slice, figureOf) {
    if (!slice.hasSleep || slice.value.series.length < 2) return [];
    return [
        amountColumn(slice, "Running", (row) => figureOf(row)[0] - figureOf(row)[1]),
        amountColumn(slice, "Asleep", (row) => figureOf(row)[1]),
    ];
}

/**
 * @param {Slice} slice
 * @param {string} title
 * @param {(row: number) => number} key
 * @returns {Column}
 */
function amountColumn(slice, title, key) {
    /** @param {number} row */
    const cell = (row) => element("td", {}, slice.format(key(row)));
    return { title, className: "number", orders: LARGEST_FIRST, key, cell };
}

/**
 * @param {string} title
 * @param {(row: number) => Change} changeOf
 * @returns {Column[]}
 */
function changeColumns(title, changeOf) {
    /** @type {(side: 0 | 1, name: "before" | "after") => Column} */
    const sideColumn = (side, name) => ({
        title: `${title} ${name}`,
        className: "side",
        orders: LARGEST_FIRST,
        key: (row) => changeOf(row)[name],
        cell: (row) => element("td", {}, changeOf(row).formatSide(side)),
    });
    /** @type {Column} */
    const delta = {
        title: `${title} change`,
        className: "change",
        orders: ["other", "descending", "ascending"],
        key(row, order) {
            const change = changeOf(row);
            if (order !== "other") return change.delta;
            return Math.abs(change.delta) * (change.isNoise ? NOISE_DISCOUNT : 1);
        },
        cell(row) {
            const change = changeOf(row);
            const text = (change.isNoise && change.size ? "~ " : "") + change.formatDelta();
            return element("td", { title: change.describe(), className: change.colour }, text);
        },
    };
    return [sideColumn(0, "before"), sideColumn(1, "after"), delta];
}

/**
 * Writes a share into an element, over a bar of its length.
 * @template {HTMLElement} T
 * @param {T} target
 * @param {number} part
 * @param {number} whole
 */
function withShareBar(target, part, whole) {
    target.textContent = formatShare(part, whole);
    target.style.setProperty("--share", target.textContent);
    return target;
}
