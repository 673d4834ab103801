// The page of a comparison.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { colourAt, open, point, press, shows, text } from "../browser.js";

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
