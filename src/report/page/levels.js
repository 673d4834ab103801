// The bytes that were live over time, for each metric that follows blocks.
"use strict";

/**
 * @param {Page} page
 * @param {TimelineData} timeline
 * @param {Level} level
 */
function addLevel(page, timeline, { name, unit, steps }) {
    const canvas = element("canvas", {});
    const label = element(
        "button",
        { title: `The most ${name} at each time, in all threads`, tabIndex: -1 },
        element("span", {}, valueTitle(name)),
        element("output", {}, `up to ${formatWeight(peakOf(steps), unit)}`),
    );
    label.onclick = () => page.update({ value: name });
    canvas.onmousemove = ({ offsetX }) => {
        const held = steps[Math.floor((offsetX / canvas.clientWidth) * steps.length)] ?? 0;
        canvas.title = `${formatWeight(held, unit)} live`;
    };
    dragRanges(canvas, page, timeline, () => page.update({ from: "", to: "" }));
    byId("levels", HTMLElement).append(element("div", { className: "lane" }, label, canvas));
    keepPainted(canvas, () => paintLevel(canvas, steps));
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number[]} steps
 */
function paintLevel(canvas, steps) {
    const context = freshContext(canvas);
    const { clientWidth: width, clientHeight: height } = canvas;
    const scale = (height - 2) / peakOf(steps);
    const outline = new Path2D();
    steps.forEach((held, step) => {
        outline.lineTo((step * width) / steps.length, height - held * scale);
        outline.lineTo(((step + 1) * width) / steps.length, height - held * scale);
    });
    const area = new Path2D(outline);
    area.lineTo(width, height);
    area.lineTo(0, height);
    context.fillStyle = themeColour("wash");
    context.fill(area);
    context.strokeStyle = themeColour("accent");
    context.lineWidth = 1.5;
    context.stroke(outline);
}
