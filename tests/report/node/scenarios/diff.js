// The page of a comparison.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { clickOn, colourAt, fill, open, page, point, press, shows, text } from "../browser.js";

export async function diff() {
    const colours = ["slower", "faster", "marker"];
    await point(2, 0.25);
    await shows("#tooltip", /same 500 → 520: \+20 \(×1.04\), within sampling noise self/);
    await point(2, 0.7);
    await shows("#tooltip", /slower 100 → 400: \+300 \(×4.00\) self/);
    assert.equal(await colourAt(2, 0.25, colours), "marker");
    assert.equal(await colourAt(2, 0.7, colours), "slower");
    assert.equal(await colourAt(2, 0.9, colours), "faster");
    await press("3");
    await shows(
        "#function-table",
        /300 0 −300 300 0 −300 gone.* 500 520 ~ \+20 500 520 ~ \+20 same/,
    );
}

export async function diffDetails() {
    await fill("#search", "slower");
    await shows("#matched", /^Matched 100 → 400: \+300 \(×4.00\)$/);
    await press("Enter", "3");
    await shows("#callers tbody tr", /^100 400 \+300 main$/);
    await clickOn("#callers tbody button", "main");
    await shows("#callees tbody tr", /300 0 −300 gone.*0 80 \+80 new\|500 520 ~ \+20 same$/);
    await open("normalize.html");
    await shows("#applied", /Normalized/);
}

/** WCAG's ratio between the first such cell's text and the page. */
const contrastOf = (selector) =>
    page.$eval(selector, (cell) => {
        const colours = [getComputedStyle(cell).color, getComputedStyle(document.body).background];
        const [one, other] = colours.map((colour) => {
            const parts = colour.match(/\d+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
            return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05;
        });
        return Math.max(one / other, other / one);
    });

export async function diffTable() {
    await press("3");
    await shows("#legend", /~ Within sampling noise/);
    await clickOn("th button", "Self change");
    await shows("#function-table td.name", /^slower\|new\|same\|main\|gone$/);
    await clickOn("th button", "Self change");
    await shows("#function-table td.name", /^gone\|main\|same\|new\|slower$/);
    for (let theme = 0; theme < 2; theme++, await press("t"))
        for (const cell of ["td.slower", "td.faster", "td.marker"])
            assert((await contrastOf(cell)) >= 4.5, cell);
    const isCut = (cell) => cell.scrollWidth > cell.clientWidth;
    for (const cell of await page.$$("#function-table :is(th, td)"))
        assert(!(await cell.evaluate(isCut)));
}

export async function noiseAgreesWithText() {
    const names = (lines) => lines.map((line) => /\bf\d+\b/.exec(line)?.[0]).sort();
    for (const how of ["plain", "normalize"]) {
        const lines = readFileSync(`${how}.txt`, "utf8").split("\n");
        const inText = names(lines.filter((line) => / \(noise\) +f\d/.test(line)));
        assert(inText.length > 5 && inText.length < 75, `${inText.length} are noise`);
        await open(`${how}.html`);
        await press("3");
        const rows = (await text("#function-table tbody tr")).split("|");
        assert.deepEqual(names(rows.filter((row) => /~ \S+ f\d/.test(row))), inText);
    }
}
