// The sortable table of functions, with the callers and callees of the chosen one.
"use strict";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(fn: number) => number | string} key what it sorts by
 * @property {(fn: number) => HTMLElement} cell
 */

const ROWS_AT_ONCE = 200;

class FunctionTable {
    /** @param {Slice} slice */
    constructor(slice) {
        this.slice = slice;
        this.table = byId("function-table", HTMLTableElement);
        /** @type {Column[]} */
        this.columns = [];
        /** @type {number[]} the functions to list */
        this.listed = [];
        /** @type {Map<number, number>} a kind of frame for each function */
        this.kinds = new Map();
        const { frames } = slice.profile.data;
        frames.function.forEach((fn, frame) => this.kinds.set(fn, frames.kind[frame]));
        this.sortedBy = slice.sides.length ? 2 : 0;
        this.reversed = false;
        this.limit = ROWS_AT_ONCE;
        this.chosen = ANY;
        byId("more", HTMLElement).addEventListener("click", () => {
            this.limit *= 2;
            this.list();
        });
        byId("functions", HTMLElement).addEventListener("keydown", moveAlongRows);
    }

    /**
     * @param {Slice} slice
     * @param {boolean[] | null} matches
     */
    show(slice, matches) {
        const { profile } = slice;
        const { self, total } = profile.byFunction(slice.weights);
        this.slice = slice;
        this.listed = [...total.keys()].filter((fn) => total[fn] && (!matches || matches[fn]));
        const figures = slice.sides.length
            ? this.changeColumns()
            : [...this.weightColumns("Self", self), ...this.weightColumns("Total", total)];
        this.columns = [...figures, this.nameColumn("Function"), this.moduleColumn()];
        this.list();
        this.choose(total[this.chosen] ? this.chosen : (this.listed[0] ?? ANY));
    }

    list() {
        const { key } = this.columns[this.sortedBy];
        const textual = typeof key(0) === "string";
        const ascending = textual !== this.reversed;
        const keyed = this.listed.map((fn) => ({ fn, key: key(fn) }));
        keyed.sort((a, b) =>
            a.key === b.key ? a.fn - b.fn : a.key < b.key === ascending ? -1 : 1,
        );
        this.listed = keyed.map(({ fn }) => fn);
        this.fill(this.table, this.columns, this.listed.slice(0, this.limit));
        byId("more", HTMLElement).hidden = this.listed.length <= this.limit;
        [...this.table.rows[0].cells].forEach((heading, index) => {
            const onclick = () => this.sortBy(index);
            heading.replaceChildren(element("button", { onclick }, this.columns[index].title));
            if (index === this.sortedBy) heading.ariaSort = ascending ? "ascending" : "descending";
        });
    }

    /** @param {number} column */
    sortBy(column) {
        this.reversed = column === this.sortedBy && !this.reversed;
        this.sortedBy = column;
        this.list();
        this.table.rows[0].cells[column].querySelector("button")?.focus();
    }

    /** @param {number} fn */
    choose(fn) {
        const { profile, weights } = this.slice;
        this.chosen = fn;
        byId("chosen", HTMLElement).textContent = profile.names[fn] ?? "No function";
        [...this.table.tBodies[0].rows].forEach((row, index) => {
            row.ariaCurrent = String(this.listed[index] === fn);
        });
        this.listNeighbours("callers", "Called by", profile.callers(weights, fn));
        this.listNeighbours("callees", "Calls", profile.callees(weights, fn));
    }

    /**
     * @param {string} id
     * @param {string} title
     * @param {Float64Array} totals
     */
    listNeighbours(id, title, totals) {
        const listed = [...totals.keys()].filter((fn) => totals[fn]);
        listed.sort((a, b) => totals[b] - totals[a]);
        const shown = listed.slice(0, ROWS_AT_ONCE);
        const cut =
            shown.length < listed.length ? ` (top ${shown.length} of ${listed.length})` : "";
        const columns = [...this.weightColumns("Total", totals), this.nameColumn(title + cut)];
        this.fill(byId(id, HTMLTableElement), columns, shown);
    }

    /**
     * @param {HTMLTableElement} table
     * @param {Column[]} columns
     * @param {number[]} functions
     */
    fill(table, columns, functions) {
        const headings = columns.map(({ title, className }) => element("th", { className }, title));
        const rows = functions.map((fn) => {
            const cells = columns.map(({ cell, className }) =>
                Object.assign(cell(fn), { className }),
            );
            const onclick = () => {
                this.choose(fn);
                // A row of callers or callees is gone now, and the keyboard must not lose its place.
                if (table !== this.table) table.querySelector("button")?.focus();
            };
            return element("tr", { onclick, ariaCurrent: String(fn === this.chosen) }, ...cells);
        });
        const head = element("thead", {}, element("tr", {}, ...headings));
        table.replaceChildren(head, element("tbody", {}, ...rows));
    }

    /**
     * @param {string} title
     * @param {Float64Array} weights
     * @returns {Column[]}
     */
    weightColumns(title, weights) {
        const share = shareColumn(`${title} %`, (fn) => weights[fn] / this.slice.whole);
        return [share, this.amountColumn(title, (fn) => weights[fn])];
    }

    /**
     * @param {string} title
     * @param {(fn: number) => number} key
     * @returns {Column}
     */
    amountColumn(title, key) {
        /** @param {number} fn */
        const cell = (fn) => element("td", {}, this.slice.format(key(fn)));
        return { title, className: "number", key, cell };
    }

    /** @returns {Column[]} */
    changeColumns() {
        const { slice } = this;
        const sides = slice.sides.map((side) => slice.profile.byFunction(side));
        /** @type {(which: "self" | "total", fn: number) => Change} */
        const change = (which, fn) => slice.change(sides.map((side) => side[which][fn]));
        /** @type {(title: string, which: "self" | "total") => Column} */
        const column = (title, which) => ({
            title,
            className: "number",
            key: (fn) => Math.abs(change(which, fn).after - change(which, fn).before),
            cell(fn) {
                const found = change(which, fn);
                const text = (found.noise ? "~ " : "") + formatChange(slice, found);
                const cell = element("td", { title: describeChange(slice, found) }, text);
                const direction = found.after > found.before ? "slower" : "faster";
                cell.style.color = `var(--${found.noise ? "quiet" : direction})`;
                return cell;
            },
        });
        return [
            this.amountColumn("Self before", (fn) => change("self", fn).before),
            this.amountColumn("Self after", (fn) => change("self", fn).after),
            column("Δ self", "self"),
            column("Δ total", "total"),
        ];
    }

    /**
     * @param {string} title
     * @returns {Column}
     */
    nameColumn(title) {
        const { names } = this.slice.profile;
        /** @param {number} fn */
        const cell = (fn) => {
            const { colour } = KINDS[this.kinds.get(fn) ?? MARKER];
            const name = element("button", {}, names[fn]);
            return element("td", { title: names[fn] }, swatch(colour), name);
        };
        return { title, className: "name", key: (fn) => names[fn].toLowerCase(), cell };
    }

    /** @returns {Column} */
    moduleColumn() {
        /** @param {number} fn */
        const key = (fn) => this.slice.profile.moduleOf(fn);
        return {
            title: "Module",
            className: "module",
            key,
            cell: (fn) => element("td", {}, key(fn)),
        };
    }
}

/**
 * @param {string} title
 * @param {(fn: number) => number} key a share, from 0 to 1
 * @returns {Column}
 */
function shareColumn(title, key) {
    /** @param {number} fn */
    const cell = (fn) => {
        const made = element("td", {}, formatShare(key(fn), 1));
        made.style.setProperty("--share", `${100 * key(fn)}%`);
        return made;
    };
    return { title, className: "share", key, cell };
}

/** @param {KeyboardEvent} event */
function moveAlongRows(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const row = event.target instanceof Element ? event.target.closest("tr") : null;
    const table = row?.closest("table");
    if (!step || !row || !table) return;
    event.preventDefault();
    const next = table.rows[Math.max(1, row.rowIndex + step)]?.querySelector("button");
    next?.focus();
    if (table.id === "function-table") next?.click();
}
