// The flame graph. One canvas the size of the window paints the rows that are scrolled into it.
"use strict";

/** @typedef {{box: Box, x: number, width: number}} Placed */

const ROW_HEIGHT = 19;
const LEAST_WIDTH = 0.5;
/** Rows below the window are laid out, for the scroll bar's sake, until there are this many boxes. */
const SPARE_BOXES = 20000;

class FlameGraph {
    /**
     * @param {Slice} slice
     * @param {(fn: number) => void} showFunction
     */
    constructor(slice, showFunction) {
        this.showFunction = showFunction;
        this.pane = byId("flame", HTMLElement);
        this.canvas = byId("flame-canvas", HTMLCanvasElement);
        this.tooltip = byId("tooltip", HTMLElement);
        this.root = new Box(slice, false, null, slice.profile.functionOf[ROOT]);
        this.zoomed = this.root;
        this.cursor = this.root;
        /** @type {Box | undefined} */
        this.hovered = undefined;
        /** @type {boolean[] | null} by function */
        this.matches = null;
        /** @type {Placed[][]} by depth */
        this.rows = [];
        this.listen();
    }

    listen() {
        const { pane, canvas } = this;
        new ResizeObserver(() => this.layOut()).observe(pane);
        pane.addEventListener("scroll", () => this.layOut());
        pane.addEventListener("focus", () => this.paint());
        pane.addEventListener("blur", () => this.paint());
        pane.addEventListener("keydown", (event) => {
            if (!hasModifier(event) && this.press(event.key)) event.preventDefault();
        });
        canvas.addEventListener("mousemove", (event) => this.hover(this.boxAt(event), event));
        canvas.addEventListener("mouseleave", (event) => this.hover(undefined, event));
        canvas.addEventListener("click", (event) => {
            const box = this.boxAt(event);
            this.hover(undefined, event);
            if (box?.parent && event.shiftKey) this.showFunction(box.fn);
            else if (box) this.zoom(box);
        });
    }

    /**
     * Keeps the zoom where the new tree has the same path.
     * @param {Slice} slice
     * @param {boolean} inverted
     */
    show(slice, inverted) {
        const sameWay = inverted === this.root.inverted;
        this.root = new Box(slice, inverted, null, this.root.fn);
        if (!sameWay) this.pane.scrollTop = 0;
        this.zoom(sameWay ? this.root.follow(this.zoomed) : this.root);
    }

    /** @param {Box} box */
    zoom(box) {
        this.zoomed = box;
        byId("unzoom", HTMLElement).hidden = box === this.root;
        this.moveCursor(box);
    }

    /** @param {Box} box */
    moveCursor(box) {
        this.cursor = box;
        if (box.depth < this.zoomed.depth) this.zoom(box);
        byId("status", HTMLElement).textContent = box.describe().join("  ·  ");
        this.layOut();
        const { pane } = this;
        const top = box.depth * ROW_HEIGHT;
        const lowest = top + 4 * ROW_HEIGHT - pane.clientHeight;
        pane.scrollTop = Math.min(top, Math.max(pane.scrollTop, lowest));
    }

    /**
     * @param {string} key
     * @returns {boolean} whether the key has a use here
     */
    press(key) {
        const { cursor } = this;
        const row = this.rows[cursor.depth] ?? [];
        const at = row.findIndex((placed) => placed.box === cursor);
        /** @type {Record<string, () => unknown>} */
        const actions = {
            ArrowUp: () => this.moveCursor(cursor.parent ?? cursor),
            ArrowDown: () => this.moveCursor(cursor.children[0] ?? cursor),
            ArrowLeft: () => this.moveCursor(row[at - 1]?.box ?? cursor),
            ArrowRight: () => this.moveCursor(row[at + 1]?.box ?? cursor),
            Enter: () => this.zoom(cursor),
            Backspace: () => this.zoom(this.zoomed.parent ?? this.root),
            f: () => cursor.parent && this.showFunction(cursor.fn),
            c: () => navigator.clipboard?.writeText(cursor.slice.profile.names[cursor.fn]),
        };
        actions[key]?.();
        return key in actions;
    }

    /** @param {MouseEvent} event */
    boxAt({ offsetX, offsetY }) {
        const row = this.rows[Math.floor((offsetY + this.pane.scrollTop) / ROW_HEIGHT)];
        return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
    }

    /**
     * @param {Box | undefined} box
     * @param {MouseEvent} event
     */
    hover(box, { clientX, clientY }) {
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
        const scale = width / zoomed.weight;
        const inView = (pane.scrollTop + 2 * pane.clientHeight) / ROW_HEIGHT;
        const needed = Math.max(inView, this.cursor.depth + pane.clientHeight / ROW_HEIGHT);
        const rows = zoomed.weight ? zoomed.path().map((box) => [{ box, x: 0, width }]) : [];
        for (let count = 0; rows.length < needed || count < SPARE_BOXES; ) {
            const row = rowBelow(rows.at(-1) ?? [], scale);
            if (!row.length) break;
            rows.push(row);
            count += row.length;
        }
        this.rows = rows;
        byId("flame-extent", HTMLElement).style.height =
            `${Math.max(rows.length * ROW_HEIGHT, pane.clientHeight)}px`;
        this.canvas.style.height = `${pane.clientHeight}px`;
        this.paint();
    }

    paint() {
        const context = freshContext(this.canvas);
        const names = [...KINDS, ...CHANGES].map(({ colour }) => colour);
        const colours = new Map([...names, "match"].map((name) => [name, themeColour(name)]));
        const [ink, outline] = [themeColour("frame-text"), themeColour("text")];
        context.font = `12px ${themeColour("mono")}`;
        context.textBaseline = "middle";
        const letterWidth = context.measureText("m").width;
        const { scrollTop, clientHeight } = this.pane;
        const keyboard = this.pane.matches(":focus-visible");
        const last = Math.min(this.rows.length, (scrollTop + clientHeight) / ROW_HEIGHT);
        for (let depth = Math.floor(scrollTop / ROW_HEIGHT); depth < last; depth++) {
            const y = depth * ROW_HEIGHT - scrollTop;
            for (const { box, x, width } of this.rows[depth]) {
                const matched = this.matches?.[box.fn] && box.parent;
                const [colour, strength] = matched ? ["match", 1] : paintOf(box);
                const faded = depth < this.zoomed.depth || (this.matches && !matched);
                context.globalAlpha = faded ? strength / 2 : strength;
                context.fillStyle = colours.get(colour) ?? "";
                context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
                // Callees too narrow to draw must not pass for self time: they leave a fringe.
                const fringe = narrowPart(box, width);
                context.globalAlpha /= 3;
                if (depth >= this.zoomed.depth)
                    context.fillRect(x + fringe.x, y + ROW_HEIGHT, fringe.width, 4);
                context.globalAlpha = 1;
                const letters = Math.floor((width - 7) / letterWidth);
                if (letters >= 3) {
                    context.fillStyle = ink;
                    const label = shorten(box.slice.profile.names[box.fn], letters);
                    context.fillText(label, x + 3, y + ROW_HEIGHT / 2, width - 6);
                }
                if (box === this.hovered || (keyboard && box === this.cursor)) {
                    context.strokeStyle = outline;
                    context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), ROW_HEIGHT - 2);
                }
            }
        }
    }
}

/**
 * @param {Placed[]} above
 * @param {number} scale pixels for a weight of 1
 */
function rowBelow(above, scale) {
    /** @type {Placed[]} */
    const row = [];
    for (const parent of above) {
        let x = parent.x;
        for (const box of parent.box.children) {
            const width = box.weight * scale;
            if (width < LEAST_WIDTH) break;
            row.push({ box, x, width });
            x += width;
        }
    }
    return row;
}

/**
 * Where, within a box, its children lie that are too narrow to draw.
 * @param {Box} box
 * @param {number} boxWidth
 */
function narrowPart(box, boxWidth) {
    const part = { x: 0, width: 0 };
    for (const child of box.children) {
        const width = (boxWidth * child.weight) / box.weight;
        if (width < LEAST_WIDTH) part.width += width;
        else part.x += width;
    }
    return part;
}

/**
 * Fits a name to a box. Packages and namespaces go first, as they say least.
 * @param {string} name
 * @param {number} letters
 */
function shorten(name, letters) {
    const qualifier = /^(?:(?:[a-z_]\w*\.)+(?=[A-Z][\w$/]*\.)|[a-z_]\w*::)/;
    let short = name;
    while (short.length > letters && qualifier.test(short)) short = short.replace(qualifier, "");
    return short.length > letters ? `${short.slice(0, letters - 1)}…` : short;
}

/** @param {KeyboardEvent} event */
function hasModifier(event) {
    return event.ctrlKey || event.metaKey || event.altKey;
}
