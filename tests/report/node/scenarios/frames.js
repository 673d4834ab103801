// Zooming, reading and shaping frames in the build that page_test.c describes.
import assert from "node:assert/strict";
import {
    ROW_HEIGHT,
    click,
    clickOn,
    colourAt,
    dragRange,
    isVisible,
    open,
    page,
    point,
    press,
    shows,
} from "../browser.js";

/** Zooms to the frame at a depth of the heaviest stack, Main.main;Attr.visit2;Attr.visit3... */
const zoomDown = (depth) => press(...Array(depth + 1).fill("ArrowDown"), "Enter");

async function zoomToVisit(depth) {
    await press("ArrowDown", "ArrowRight");
    await shows("#status", /^Main.main/);
    await zoomDown(depth - 2);
}

export async function zoomStays() {
    await zoomToVisit(3);
    await dragRange(0.75, 1);
    await shows("#status", /^Attr.visit3 · 1.00 s/);
    await press("2");
    await shows("#status", /^Attr.visit3 · 1.00 s/);
    await press("3");
    await shows("#chosen", /^Attr.visit3$/);
    await press("1");
    await dragRange(0.1, 0.2);
    await shows("#status", /^Attr.visit3 · 0 /);
    await shows("#empty", /This frame has no samples/);
    await page.click("#clear");
    await shows("#status", /^Attr.visit3 · 2.00 s/);
}

export async function deepZoom() {
    await zoomToVisit(25);
    await point(1, 0.5);
    await shows("#tooltip", /^Attr.visit25 /);
    await page.$eval("#flame", (pane, by) => (pane.scrollTop += by), 5 * ROW_HEIGHT);
    await shows("#tooltip", /^(Attr.visit30 .*)?$/);
}

export async function readableNames() {
    await page.setViewport({ width: 1100, height: 700 });
    await open("page.html", "#view=functions&search=JavacParser");
    const name = await page.$eval("#function-table td.name", (cell) => {
        const [swatch, , method] = cell.querySelectorAll("span");
        return [swatch.style.background, method.innerText, method.scrollWidth - method.clientWidth];
    });
    assert.deepEqual(name, ["var(--c1)", "JavacParser.classOrRecordOrInterface", 0]);
    await page.setViewport({ width: 1200, height: 700 });
}

export async function sourceLines() {
    await press("3");
    await shows("#chosen", /^lex$/);
    await shows("#lines tbody tr", /^3.00 s 30.00% 3.00 s cc.c:2 \{ return 1 < 2; \}$/);
    await clickOn("#function-table tbody button", "JavacParser");
    await shows("#lines tbody tr", /^100.0 ms .* Made.java:5\|900.0 ms .* Made.java:6$/);
}

export async function frameMenu() {
    const choose = async (row, across, item) => {
        await point(row, across);
        await click("right");
        await clickOn("#menu button", item);
    };
    await choose(1, 0.45, "Show only Java");
    await point(1, 0.1);
    await shows("#tooltip", /^\[hidden\] 3.50 s/);
    await choose(1, 0.45, "Focus");
    await shows("#status", /^all · 3.00 s/);
    await choose(2, 0.1, "Hide");
    await point(2, 0.1);
    await shows("#tooltip", /^Attr.visit3 2.00 s/);
    await shows("#shape button", /^Focus on Main.main\|Only Java\|Hiding Attr.visit2$/);
    await clickOn("#shape button", "Focus");
    await shows("#status", /^all · 10.00 s/);
}

/** Enter must reach the graph, and not press the button again. */
export async function keysAfterClicks() {
    const clicks = [["#theme"], ["#view-flame"], ["#heat", "#heat"], [".lane button"]];
    for (const buttons of [...clicks, ["#program-button", "#program-button"]]) {
        await press("ArrowDown");
        for (const button of buttons) await page.click(button);
        await press("Enter");
        assert(await isVisible("#unzoom"), `Enter does not zoom after ${buttons}`);
        await page.click("#unzoom");
    }
}

export async function languages() {
    const colours = ["native", "c2", "python", "go", "js", "kernel"];
    for (const theme of ["light", "dark"]) {
        await open("page.html", `#theme=${theme}`);
        for (const [i, colour] of colours.entries())
            assert.equal(await colourAt(i + 1, 0.9, colours), colour);
    }
    await shows("#legend", /^Kernel 100.00% Native .* C2 .* Python .* Go .* JS optimised/);
}
