// Small helpers for the DOM. Names only ever reach it as text nodes.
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
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "autocomplete">>} properties
 *     all but one, whose type is too large for tsc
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

/**
 * Paints a canvas again whenever its size or the theme changes.
 * @param {HTMLElement} area
 * @param {() => void} paint
 */
function keepPainted(area, paint) {
    new ResizeObserver(paint).observe(area);
    new MutationObserver(paint).observe(document.documentElement, { attributes: true });
}

/** @param {KeyboardEvent} event */
function hasModifier(event) {
    return event.ctrlKey || event.metaKey || event.altKey;
}

/**
 * Follows a press of the mouse until its release. `report` is told whether it has become a drag.
 * @param {HTMLElement} area
 * @param {(start: MouseEvent, now: MouseEvent, isDrag: boolean) => void} report
 */
function onPressOrDrag(area, report) {
    area.onpointerdown = (start) => {
        if (start.button !== 0) return;
        let isDrag = false;
        area.setPointerCapture(start.pointerId);
        area.onpointermove = (now) => {
            isDrag ||= Math.hypot(now.clientX - start.clientX, now.clientY - start.clientY) > 3;
            if (isDrag) report(start, now, true);
        };
        area.onpointerup = (now) => report(start, now, isDrag);
        area.onlostpointercapture = () => (area.onpointermove = area.onpointerup = null);
    };
}

/**
 * The last result of a costly function, which is kept while its inputs stay the same.
 * @template T
 */
class Memo {
    /** @type {unknown[]} */
    inputs = [];
    /** @type {{result: T} | null} */
    last = null;

    /**
     * @param {unknown[]} inputs compared by identity
     * @param {() => T} compute
     */
    get(inputs, compute) {
        if (!this.last || inputs.some((input, i) => input !== this.inputs[i])) {
            this.last = { result: compute() };
            this.inputs = inputs;
        }
        return this.last.result;
    }
}
