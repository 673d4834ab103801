// Lays out the rows of a flame graph, and paints them.
"use strict";

/** @typedef {{box: Box, x: number, width: number}} Placed */

const ROW_HEIGHT = 19;
const LEAST_WIDTH = 0.5;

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
            if (!(width >= LEAST_WIDTH)) break;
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

/** Paints boxes on a canvas that it has cleared. */
class BoxPainter {
    /**
     * @param {HTMLCanvasElement} canvas
     * @param {boolean[] | null} matches by function
     */
    constructor(canvas, matches) {
        this.context = freshContext(canvas);
        this.matches = matches;
        /** @type {Record<string, string>} */
        this.colours = {};
        this.stripes = sleepPattern(this.context);
        this.context.font = `12px ${themeColour("mono")}`;
        this.context.textBaseline = "middle";
        this.letterWidth = this.context.measureText("m").width;
    }

    /** @param {string} name */
    colour(name) {
        return (this.colours[name] ??= themeColour(name));
    }

    /**
     * @param {Placed} placed
     * @param {number} y
     * @param {boolean} isAboveZoom
     */
    paint({ box, x, width }, y, isAboveZoom) {
        const { context, matches } = this;
        const matched = matches?.[box.fn] && box.parent;
        const [colour, strength] = matched ? ["match", 1] : paintOf(box);
        const inner = width > 3 ? width - 1 : width;
        context.globalAlpha = isAboveZoom || (matches && !matched) ? strength / 2 : strength;
        context.fillStyle = this.colour(colour);
        context.fillRect(x, y, inner, ROW_HEIGHT - 1);
        // Callees too narrow to draw must not pass for self time: they leave a fringe.
        const fringe = narrowPart(box, width);
        context.globalAlpha /= 3;
        if (!isAboveZoom) context.fillRect(x + fringe.x, y + ROW_HEIGHT, fringe.width, 4);
        context.globalAlpha = 1;
        if (box.slice.hasSleep) {
            context.fillStyle = this.stripes;
            context.fillRect(x + inner, y, (-inner * box.figure()[1]) / box.weight, ROW_HEIGHT - 1);
        }
        const letters = Math.floor((width - 7) / this.letterWidth);
        if (letters < 3) return;
        context.fillStyle = this.colour("frame-text");
        const label = shorten(box.slice.profile.names[box.fn], letters);
        context.fillText(label, x + 3, y + ROW_HEIGHT / 2, width - 6);
    }

    /**
     * @param {Placed} placed
     * @param {number} y
     */
    outline({ x, width }, y) {
        this.context.strokeStyle = this.colour("text");
        this.context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), ROW_HEIGHT - 2);
    }
}
