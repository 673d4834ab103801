// The graphs and the table. known_capture.h has the numbers.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
    click,
    clickOn,
    colourAt,
    colourOn,
    dragRange,
    fill,
    isVisible,
    open,
    page,
    point,
    press,
    settle,
    shows,
    text,
} from "../browser.js";

export async function header() {
    await shows("h1", /^java -jar app.jar$/);
    await shows("#facts", /CPU 1.00 s Duration 2.00 s Samples 100 Threads 2 Processes 1/);
    await shows("#facts", /Truncated 5 \(5.00%\) Dropped 3/);
    await shows(
        "#legend",
        /Stub 5.00% Java interpreted 0.00% C1 20.00% C2 15.00% Java inlined 60.00%/,
    );
    const kinds = ["native", "stub", "interpreted", "c1", "c2", "inlined", "marker"];
    assert.equal(await colourAt(1, 0.5, kinds), "interpreted");
    assert.equal(await colourAt(2, 0.5, kinds), "c2");
    assert.equal(await colourAt(3, 0.5, kinds), "inlined");
    assert.equal(await colourAt(3, 0.7, kinds), "nothing");
    assert.equal(await colourAt(2, 0.98, kinds), "stub");
}

export async function bytes() {
    await shows("#facts", /Heap 1.5 MiB/);
    await shows("#legend", /Baseline 100.00%/);
    await point(1, 0.5);
    await shows("#tooltip", /script.grow 1.5 MiB/);
}

export async function metrics() {
    await shows("#facts", /CPU 10.0 ms Alloc 7.0 MiB Live 4.0 MiB Lock 50.0 ms Nativemem 24.0 MiB/);
    await shows("#facts", /Peak nativelive 24.0 MiB/);
    await shows("#levels", /Live up to 4.0 MiB Nativelive up to 24.0 MiB/);
    await shows("#status", /^all · 10.0 ms/);
    await page.select("#value", "nativelive");
    await shows("#status", /^all · 8.0 MiB/);
    await point(2, 0.5);
    await shows("#tooltip", /Zip.open 8.0 MiB \(100.00%\)/);
    await page.select("#value", "lock");
    await fill("#from", "0.35");
    await press("Enter");
    await shows("#picked", /Picked 20.0 ms \(40.00%\)/);
}

export async function mouse() {
    await point(2, 0.5);
    await shows("#tooltip", /App.parse 800.0 ms \(80.00%\) self 200.0 ms.*C1 25.00%, C2 75.00%/);
    await point(1, 0.9);
    await click();
    await point(4, 0.05);
    await shows("#tooltip", /HashMap.get 150.0 ms/);
    await page.click("#unzoom");
    await page.click("#view-inverted");
    await point(1, 0.5);
    await shows("#tooltip", /HashMap.get 750.0 ms/);
    await point(2, 0.7);
    await shows("#tooltip", /Worker.walk 150.0 ms/);
}

export async function keyboard() {
    await press("ArrowDown", "ArrowRight", "ArrowDown", "Enter");
    await shows("#status", /^Worker.walk · 150.0 ms/);
    assert(await isVisible("#unzoom"));
    await press("Backspace");
    await shows("#status", /^Worker.run/);
    await press("Escape");
    assert(!(await isVisible("#unzoom")));
    await press("2", "ArrowDown", "f");
    await shows("#chosen", /^java.util.HashMap.get$/);
    await press("ArrowDown");
    await shows("#chosen", /^App.parse$/);
    await press("?");
    await shows("dialog", /Zoom to the frame/);
}

export async function search() {
    const expected = { walk: "150.0", "main|get$": "950.0", "[truncated": "50.0", Walk$: "0" };
    for (const [query, ms] of Object.entries(expected)) {
        await press("Escape", "/");
        await page.keyboard.type(query);
        await shows("#matched", new RegExp(`^Matched ${ms} `));
    }
    await fill("#search", "parse");
    await shows("#matched", /\(80.00%\)/);
    assert.equal(await colourAt(2, 0.5, ["match", "c2"]), "match");
}

export async function badRegex() {
    await fill("#search", "walk(");
    await shows("#matched", /bad regex: unterminated group/);
    await press("Backspace");
    await shows("#matched", /^Matched 150.0 ms/);
}

export async function functions() {
    await press("3");
    const first = "#function-table tbody tr:first-child";
    await shows(first, /^75.00% 750.0 ms 75.00% 750.0 ms java.util. HashMap.get/);
    await shows("#callers tbody tr", /^60.00% 600.0 ms App.parse\|15.00% 150.0 ms Worker.walk$/);
    await clickOn("#callers button", "Worker.walk");
    await shows("#callees tbody tr", /150.0 ms Worker.walk/);
    await shows("#function-table [aria-current=true]", /^0.00% 0 15.00% 150.0 ms Worker.walk/);
    await clickOn("#function-table button", "Total %");
    await shows(first, /80.00% 800.0 ms App.main/);
    await clickOn("#function-table button", "Total %");
    await shows(first, /5.00% 50.0 ms/);
}

export async function timeline() {
    await dragRange(0.3, 1.005);
    await shows("#picked", /Picked (69|70|71)0.0 ms/);
    await clickOn(".lane button", "main");
    await shows("#status", /^all · (49|50|51)0.0 ms/);
    await page.click("#clear");
    await page.click("#pool-button");
    await clickOn("#pool-picker label", "worker");
    await press("Escape");
    await shows("#picked", /Picked 200.0 ms \(20.00%\)/);
    await fill("#to", "1");
    await press("Enter");
    await shows("#empty", /no samples/);
}

export async function theme() {
    const background = () => page.evaluate(() => getComputedStyle(document.body).background);
    const light = await background();
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
    await settle();
    assert.notEqual(await background(), light);
    await press("t");
    assert.equal(await background(), light);
}

export async function wall() {
    await shows("#facts", /CPU 1.00 s Off-CPU 500.0 ms/);
    await shows("#status", /^all · 1.50 s/);
    await shows("#legend", /Asleep 33.33%/);
    const lane = ["accent", "asleep"];
    assert.equal(await colourOn("#lanes canvas", 0.3, 33, lane), "accent");
    assert.equal(await colourOn("#lanes canvas", 0.9, 33, lane), "asleep");
    await point(1, 0.7);
    await shows("#tooltip", /^Worker.run 650.0 ms .* running 150.0 ms, asleep 500.0 ms/);
    assert.equal(await colourAt(0, 0.5, ["marker", "page"]), "marker");
    assert.equal(await colourAt(0, 0.9, ["marker", "page"]), "page");
    await press("3");
    await shows("#function-table tr", /Running Asleep.* 650.0 ms 150.0 ms 500.0 ms Worker.run/);
    await press("1");
    await page.select("#value", "off-cpu");
    await point(1, 0.5);
    await shows("#tooltip", /Worker.run 500.0 ms \(100.00%\)/);
}

export async function hostile() {
    const name = readFileSync("name", "utf8");
    const holds = async (selector) => assert((await text(selector)).includes(name), selector);
    await point(2, 0.98);
    for (const selector of ["#tooltip", "#notes", "#lanes"]) await holds(selector);
    await shows("h1", /<img src=x onerror=alert\(1\)>/);
    await fill("#search", name);
    await shows("#matched", /50.0 ms/);
    await page.click("#view-functions");
    for (const selector of ["#function-table", "#chosen"]) await holds(selector);
    assert.notEqual(await page.title(), "run");
    assert.equal((await page.$$("img")).length, 0);

    await open("more.html");
    await press("3");
    await shows("#function-table tbody .name", /^all\|__proto__\|constructor$/);
}
