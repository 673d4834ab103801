// The sortable table of functions.
"use strict";

const ROWS_AT_ONCE = 200;
/** Names that are longer than any column lose their template arguments. */
const LONGEST_NAME = 60;
/** With more, the details go below the table, to leave room for names. */
const MOST_FIGURES_BESIDE_DETAILS = 4;

/** The figures of all the functions in a slice, and the columns that name them. */
class FunctionList {
    /** @param {Slice} slice */
    constructor(slice) {
        const { tree, profile } = slice;
        const [count, kinds] = [profile.names.length, profile.data.kinds.length];
        this.slice = slice;
        this.atOwnCode = slice.atOwnCode();
        this.self = this.atOwnCode.figures("selfBy", count, (node) => tree.functionOf[node]);
        this.total = slice.figures("totalsBy", count, (node) => tree.functionOf[node]);
        this.present = [...profile.names.keys()].filter((fn) => slice.isPresent(this.total(fn)));
        this.byKind = tree.totalsBy(
            slice.weights,
            count * kinds,
            (node) => tree.functionOf[node] * kinds + tree.kindOf[node],
        );
    }

    /** @param {number} fn */
    kindOf(fn) {
        const { profile } = this.slice;
        const kinds = profile.data.kinds.length;
        return heaviestKind(profile, this.byKind.subarray(fn * kinds, (fn + 1) * kinds));
    }

    /**
     * A name with no module takes that column too.
     * @param {string} title
     * @returns {Column[]}
     */
    nameColumns(title) {
        const { profile } = this.slice;
        /** @param {number} fn */
        const nameCell = (fn) => {
            const [qualifier, rest] = splitQualifier(profile.names[fn]);
            const short = rest.length > LONGEST_NAME ? withoutTemplateArguments(rest) : rest;
            const name = element(
                "button",
                { value: `${fn}` },
                swatch(this.kindOf(fn).colour),
                element("span", { className: "qualifier" }, qualifier),
                element("span", {}, short),
            );
            const colSpan = profile.moduleOf(fn) || !hasModules ? 1 : 2;
            return element("td", { title: profile.names[fn], colSpan }, name);
        };
        const hasModules = this.present.some((fn) => profile.moduleOf(fn));
        /** @type {Column} */
        const names = {
            title,
            className: "name",
            orders: ALPHABETICAL,
            key: (fn) => profile.names[fn].toLowerCase(),
            cell: nameCell,
        };
        /** @type {Column} */
        const modules = {
            title: "Module",
            className: "module",
            orders: ALPHABETICAL,
            key: (fn) => profile.moduleOf(fn),
            cell(fn) {
                const module = profile.moduleOf(fn);
                return module ? element("td", { title: module }, module) : null;
            },
        };
        return hasModules ? [names, modules] : [names];
    }
}

class FunctionTable {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.pane = byId("functions", HTMLElement);
        this.table = byId("function-table", HTMLTableElement);
        this.limit = ROWS_AT_ONCE;
        /** @type {Memo<FunctionList>} */
        this.knownList = new Memo();
        /** @type {Memo<number[]>} */
        this.knownRows = new Memo();
        this.knownDetails = new Memo();
        byId("more", HTMLElement).onclick = () => {
            this.limit *= 2;
            this.show();
        };
        this.pane.onclick = ({ target }) => {
            const fn = functionAt(target);
            if (fn !== NONE) page.update({ chosen: page.profile.keyOf(fn) });
        };
        this.pane.oncontextmenu = (event) => {
            if (this.openMenu(functionAt(event.target), event.clientX, event.clientY))
                event.preventDefault();
        };
    }

    get list() {
        return this.knownList.get([this.page.slice], () => new FunctionList(this.page.slice));
    }

    get currentButton() {
        const row = this.table.querySelector('[aria-current="true"]') ?? this.table.tBodies[0];
        return row?.querySelector("button");
    }

    show() {
        const { list, page } = this;
        const { sort, order, chosen } = page.state;
        const hadFocus = this.pane.contains(document.activeElement);
        const inputs = [list, page.search.functions, sort, order, this.limit];
        const rows = this.knownRows.get(inputs, () => this.fill());
        const wanted = page.profile.functionWithKey(chosen);
        const fn = wanted === NONE ? (rows[0] ?? NONE) : wanted;
        [...this.table.tBodies[0].rows].forEach(
            (row, i) => (row.ariaCurrent = `${rows[i] === fn}`),
        );
        this.knownDetails.get([list, fn], () => showDetails(list, fn));
        const sleep = "  ·  Self has time asleep at the innermost frame of the program's own code";
        byId("status", HTMLElement).textContent =
            formatCountOf(rows.length, "function") + (list.slice.hasSleep ? sleep : "");
        // The row that had the keyboard may be gone.
        if (hadFocus && !this.pane.contains(document.activeElement))
            this.currentButton?.focus({ preventScroll: true });
    }

    /** @returns {number[]} the functions that are listed, in order */
    fill() {
        const { list, page } = this;
        const { slice } = list;
        const [self, total] = [
            figureColumns(slice, "Self", list.self),
            figureColumns(slice, "Total", list.total),
        ];
        const figures = [...self, ...total, ...sleepColumns(slice, list.total)];
        const columns = [...figures, ...list.nameColumns("Function")];
        this.pane.classList.toggle("wide", figures.length > MOST_FIGURES_BESIDE_DETAILS);
        const usual = self[self.length - 1];
        const column = columns.find(({ title }) => title === page.state.sort) ?? usual;
        const order = column.orders.find((each) => each === page.state.order) ?? column.orders[0];
        const matches = page.search.functions;
        const listed = list.present.filter((fn) => !matches || matches[fn]);
        const rows = sortedBy(sortedBy(listed, total[total.length - 1]), column, order);

        const focused = this.table.querySelector("th:focus-within");
        const place = focused instanceof HTMLTableCellElement ? focused.cellIndex : NONE;
        const headings = fillTable(this.table, columns, rows.slice(0, this.limit));
        columns.forEach(({ title, orders }, i) => {
            const next = columns[i] === column ? (orders.indexOf(order) + 1) % orders.length : 0;
            const onclick = () => page.update({ sort: title, order: orders[next] });
            headings[i].replaceChildren(
                element("button", { onclick, title: `Sort: ${ORDERS[orders[next]]}` }, title),
            );
            if (columns[i] === column) headings[i].ariaSort = order;
        });
        headings[place]?.querySelector("button")?.focus();
        byId("more", HTMLElement).hidden = rows.length <= this.limit;
        return rows;
    }

    /**
     * @param {number} fn
     * @param {number} x
     * @param {number} y
     */
    openMenu(fn, x, y) {
        if (fn !== NONE) this.page.menu.open(fn, this.list.kindOf(fn).language, x, y);
        return fn !== NONE;
    }

    /**
     * @param {string} key
     * @returns {boolean} whether the key has a use here
     */
    press(key) {
        const active = document.activeElement;
        const row = (active?.closest("table") ? active : this.currentButton)?.closest("tr");
        const table = row?.closest("table");
        if (!row || !table) return false;
        const { left, bottom } = row.getBoundingClientRect();
        if (key === "m") return this.openMenu(functionAt(row), left, bottom);
        const step = { ArrowUp: -1, ArrowDown: 1 }[key];
        const next = step && table.rows[Math.max(1, row.rowIndex + step)]?.querySelector("button");
        if (next) next.focus();
        if (next && table === this.table)
            this.page.update({ chosen: this.page.profile.keyOf(functionAt(next)) }, table);
        return Boolean(step);
    }
}

/**
 * The function of the row that holds an element.
 * @param {EventTarget | null} target
 */
function functionAt(target) {
    const row = target instanceof Element ? target.closest("tbody tr") : null;
    return Number(row?.querySelector("button")?.value ?? NONE);
}
