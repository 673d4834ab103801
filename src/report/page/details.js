// One function's callers, callees and hot source lines.
"use strict";

const MOST_LINES = 30;

/**
 * @param {FunctionList} list
 * @param {number} fn
 */
function showDetails(list, fn) {
    const { slice } = list;
    const { functionOf, parent } = slice.tree;
    byId("chosen", HTMLElement).textContent = slice.profile.names[fn] ?? "No function";
    byId("chosen-total", HTMLElement).textContent =
        fn === NONE ? "" : `Total ${slice.describe(list.total(fn))}`;
    listNeighbours(list, "callers", "Called by", (node) =>
        functionOf[node] === fn && parent[node] !== ROOT ? functionOf[parent[node]] : NONE,
    );
    listNeighbours(list, "callees", "Calls", (node) =>
        functionOf[parent[node]] === fn ? functionOf[node] : NONE,
    );
    listLines(list, fn);
}

/**
 * @param {FunctionList} list
 * @param {string} id
 * @param {string} title
 * @param {(node: number) => number} neighbourOf
 */
function listNeighbours(list, id, title, neighbourOf) {
    const { slice } = list;
    const figureOf = slice.figures("totalsBy", slice.profile.names.length, neighbourOf);
    const figures = figureColumns(slice, "Total", figureOf);
    const found = list.present.filter((fn) => slice.isPresent(figureOf(fn)));
    const shown = sortedBy(found, figures[figures.length - 1]).slice(0, ROWS_AT_ONCE);
    const names = list.nameColumns(title + describeCut(shown, found));
    fillTable(byId(id, HTMLTableElement), [...figures, ...names], shown);
}

/**
 * The heaviest lines, in the order of the source.
 * @param {FunctionList} list
 * @param {number} fn
 */
function listLines({ slice, atOwnCode }, fn) {
    const { lines, files } = slice.profile.data;
    const { functionOf, lineOf } = slice.tree;
    /** @param {number} node */
    const keyOf = (node) => (functionOf[node] === fn && lineOf[node] ? lineOf[node] : NONE);
    const self = atOwnCode.figures("selfBy", lines.file.length, keyOf);
    const total = slice.figures("totalsBy", lines.file.length, keyOf);
    const totals = figureColumns(slice, "Total", total);
    const found = [...lines.file.keys()].filter((line) => slice.isPresent(total(line)));
    const shown = sortedBy(found, totals[1]).slice(0, MOST_LINES);
    shown.sort((a, b) => lines.file[a] - lines.file[b] || lines.number[a] - lines.number[b]);

    /** @param {number} line */
    const cell = (line) => {
        const place = `${files[lines.file[line]]}:${lines.number[line]}`;
        const short = element("span", {}, place.replace(/.*\//, ""));
        const title = `${place}\n${lines.text[line]}`;
        return element("td", { title }, short, " ", element("code", {}, lines.text[line]));
    };
    const title = `Line${describeCut(shown, found)}`;
    const source = { title, className: "source", orders: ALPHABETICAL, key: Number, cell };
    const table = byId("lines", HTMLTableElement);
    table.hidden = found.length === 0;
    fillTable(table, [figureColumns(slice, "Self", self)[1], ...totals, source], shown);
}

/**
 * @param {number[]} shown
 * @param {number[]} all
 */
function describeCut(shown, all) {
    return shown.length < all.length ? ` (top ${shown.length} of ${all.length})` : "";
}
