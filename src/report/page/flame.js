// The flame graph. One canvas the size of the window shows the rows that are scrolled into it.
"use strict";

/** Rows below the window are laid out, for the scroll bar's sake, until there are this many boxes. */
const SPARE_BOXES = 20000;

class FlameGraph {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.pane = byId("flame", HTMLElement);
        this.canvas = byId("flame-canvas", HTMLCanvasElement);
        this.tooltip = byId("tooltip", HTMLElement);
        this.zoomed = new Box(page.slice, false);
        this.cursor = this.zoomed;
        /** @type {Box | undefined} */
        this.hovered = undefined;
        /** @type {Placed[][]} by depth */
        this.rows = [];
        /** @type {Memo<Box>} */
        this.knownRoot = new Memo();
        this.knownZoom = new Memo();
        this.knownScroll = new Memo();
        this.listen();
    }

    listen() {
        const { pane, canvas } = this;
        keepPainted(pane, () => this.layOut());
        pane.onscroll = () => {
            this.hover(undefined);
            this.layOut();
        };
        pane.onfocus = pane.onblur = () => this.paint();
        canvas.onmousemove = (event) => this.hover(this.boxAt(event), event);
        canvas.onmouseleave = () => this.hover(undefined);
        canvas.onclick = (event) => {
            const box = this.boxAt(event);
            if (box?.parent && event.shiftKey) this.page.showFunction(box.fn);
            else if (box) this.zoom(box);
        };
        canvas.oncontextmenu = (event) => {
            if (this.openMenu(this.boxAt(event), event.clientX, event.clientY))
                event.preventDefault();
        };
    }

    /** Whether the zoom was made in the other graph, whose box is then the root of this one. */
    get isWithinZoom() {
        const { zoom, zoomView, view } = this.page.state;
        return zoom !== "" && (zoomView === "inverted") !== (view === "inverted");
    }

    findRoot() {
        const { slice, state } = this.page;
        const inverted = state.view === "inverted";
        if (!this.isWithinZoom) return new Box(slice, inverted);
        const outer = new Box(slice, !inverted).follow(state.zoom);
        if (!outer.parent) return new Box(slice, inverted);
        return new Box(slice.narrowedTo(outer.leaves()), inverted, null, outer.fn);
    }

    show() {
        const { slice, state } = this.page;
        const [outer, route] = this.isWithinZoom ? [state.zoom, state.innerZoom] : ["", state.zoom];
        const root = this.knownRoot.get([slice, state.view, outer], () => this.findRoot());
        this.knownZoom.get([root, route], () => (this.cursor = this.zoomed = root.follow(route)));
        this.hover(undefined);
        this.layOut();
        this.knownScroll.get([state.view, route, this.zoomed.depth], () => {
            this.pane.scrollTop = this.zoomedTop;
            this.layOut();
        });
        byId("status", HTMLElement).textContent = this.cursor.describe().join("  ·  ");
    }

    /** Puts the zoomed box at the top, under its parent. The rest are a scroll away. */
    get zoomedTop() {
        return Math.max(0, this.zoomed.depth - 1) * ROW_HEIGHT;
    }

    /** @param {Box} box */
    zoom(box) {
        const { profile, state, update } = this.page;
        const route = box.route();
        const chosen = route ? profile.keyOf(box.fn) : "";
        if (this.isWithinZoom) update({ innerZoom: route, chosen: chosen || state.chosen });
        else update({ ...NO_ZOOM, zoom: route, zoomView: route && state.view, chosen });
    }

    zoomOut() {
        if (this.zoomed.parent) this.zoom(this.zoomed.parent);
        else this.page.update(NO_ZOOM);
    }

    /** @param {Box} box */
    moveCursor(box) {
        if (box.depth < this.zoomed.depth) return this.zoom(box);
        this.cursor = box;
        this.show();
        const { pane } = this;
        const top = box.depth * ROW_HEIGHT;
        const lowest = top + 4 * ROW_HEIGHT - pane.clientHeight;
        pane.scrollTop = Math.min(top, Math.max(pane.scrollTop, lowest));
    }

    /**
     * @param {Box | undefined} box
     * @param {number} x
     * @param {number} y
     */
    openMenu(box, x, y) {
        if (!box?.parent) return false;
        this.hover(undefined);
        this.page.menu.open(box.fn, heaviestKind(this.page.profile, box.kinds()).language, x, y);
        return true;
    }

    /**
     * @param {string} key
     * @returns {boolean} whether the key has a use here
     */
    press(key) {
        const { cursor, pane } = this;
        const row = this.rows[cursor.depth] ?? [];
        const at = row.findIndex((placed) => placed.box === cursor);
        const { left, top } = pane.getBoundingClientRect();
        const below = top + (cursor.depth + 1) * ROW_HEIGHT - pane.scrollTop;
        /** @type {Record<string, () => unknown>} */
        const actions = {
            ArrowUp: () => this.moveCursor(cursor.parent ?? cursor),
            ArrowDown: () => this.moveCursor(cursor.children[0] ?? cursor),
            ArrowLeft: () => this.moveCursor(row[at - 1]?.box ?? cursor),
            ArrowRight: () => this.moveCursor(row[at + 1]?.box ?? cursor),
            Enter: () => this.zoom(cursor),
            Backspace: () => this.zoomOut(),
            f: () => cursor.parent && this.page.showFunction(cursor.fn),
            m: () => this.openMenu(cursor, left + (row[at]?.x ?? 0), below),
            c: () => navigator.clipboard?.writeText(cursor.slice.profile.names[cursor.fn]),
        };
        if (!(key in actions)) return false;
        pane.focus();
        actions[key]();
        return true;
    }

    /** @param {MouseEvent} event */
    boxAt({ offsetX, offsetY }) {
        const row = this.rows[Math.floor((offsetY + this.pane.scrollTop) / ROW_HEIGHT)];
        return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
    }

    /**
     * @param {Box | undefined} box
     * @param {{clientX: number, clientY: number}} pointer
     */
    hover(box, { clientX, clientY } = { clientX: 0, clientY: 0 }) {
        const { tooltip } = this;
        if (box !== this.hovered) {
            this.hovered = box;
            tooltip.hidden = !box;
            tooltip.replaceChildren(...(box?.describe() ?? []).map((l) => element("div", {}, l)));
            this.canvas.style.cursor = box ? "pointer" : "";
            this.paint();
        }
        const fitsBelow = clientY + 18 + tooltip.offsetHeight < innerHeight;
        tooltip.style.left = `${Math.min(clientX + 12, innerWidth - tooltip.offsetWidth - 8)}px`;
        tooltip.style.top = `${fitsBelow ? clientY + 18 : clientY - tooltip.offsetHeight - 8}px`;
    }

    layOut() {
        const { pane, zoomed } = this;
        if (pane.hidden) return;
        const width = pane.clientWidth;
        const scale = zoomed.weight && width / zoomed.weight;
        const inView = (pane.scrollTop + 2 * pane.clientHeight) / ROW_HEIGHT;
        const needed = Math.max(inView, this.cursor.depth + pane.clientHeight / ROW_HEIGHT);
        const rows = zoomed.path().map((box) => [{ box, x: 0, width }]);
        for (let count = 0; rows.length < needed || count < SPARE_BOXES; ) {
            const row = rowBelow(rows.at(-1) ?? [], scale);
            if (!row.length) break;
            rows.push(row);
            count += row.length;
        }
        this.rows = rows;
        byId("flame-extent", HTMLElement).style.height =
            `${Math.max(rows.length * ROW_HEIGHT, this.zoomedTop + pane.clientHeight)}px`;
        this.canvas.style.height = `${pane.clientHeight}px`;
        this.paint();
    }

    paint() {
        const painter = new BoxPainter(this.canvas, this.page.search.functions);
        const { scrollTop, clientHeight } = this.pane;
        const keyboard = this.pane.matches(":focus-visible") || this.cursor !== this.zoomed;
        const last = Math.min(this.rows.length, (scrollTop + clientHeight) / ROW_HEIGHT);
        for (let depth = Math.floor(scrollTop / ROW_HEIGHT); depth < last; depth++) {
            const y = depth * ROW_HEIGHT - scrollTop;
            for (const placed of this.rows[depth]) {
                painter.paint(placed, y, depth < this.zoomed.depth);
                if (placed.box === this.hovered || (keyboard && placed.box === this.cursor))
                    painter.outline(placed, y);
            }
        }
    }
}
