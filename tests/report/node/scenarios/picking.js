// Picking programs, threads and times in the build that page_test.c describes.
import assert from "node:assert/strict";
import {
    clickOn,
    colourOn,
    drag,
    fill,
    isVisible,
    open,
    page,
    press,
    shows,
    text,
    valueOf,
} from "../browser.js";

export async function programs() {
    await shows("#facts", /Processes 6$/);
    await shows("#lanes button", /\|javac 4.50 s 45.00%\|cc1 3.00 s 30.00%\|make 2.00 s.*\|ld 500/);
    await page.click("#program-button");
    await shows(".choice", /^javac 4.50 s 45.00% 1 process\|cc1 3.00 s 30.00% 3 processes\|make/);
    await clickOn(".choice button", "3 processes");
    await clickOn(".choice label", "cc1 (21)");
    await clickOn(".choice label", "ld");
    await shows("#picked", /Picked 1.50 s/);
    await press("Escape", "3");
    await shows("#function-table tbody tr", /33.33% 500.0 ms main ld\|.* 66.67% 1.00 s main cc1$/);
}

export async function pools() {
    await clickOn(".lane button", "javac");
    await shows("#lanes button", /\|main 3.00 s 66.67%\|GC Thread#\* ×3 600.0 ms 13.33%\|idle-\*/);
    await page.click("#pool-button");
    await clickOn("#pool-picker label", "GC Thread");
    await clickOn("#pool-picker label", "C2 Compiler");
    await shows("#picked", /Picked 1.00 s/);
    await press("Escape", "Escape", "/");
    await page.keyboard.type("thread#[01]|compiler");
    await shows("#matched-threads", /^Pick 3 threads: 800.0 ms \(8.00%\)$/);
    await page.click("#matched-threads");
    await shows("#status", /^all · 800.0 ms/);
}

export async function typedRange() {
    const typeRange = async (from, to) => {
        await fill("#from", from);
        await press("Tab");
        await page.keyboard.type(to);
        await press("Enter");
        return [await valueOf("#from"), await valueOf("#to")];
    };
    assert.deepEqual(await typeRange("0", "2"), ["0", "2"]);
    assert.deepEqual(await typeRange("4", "6"), ["4", "6"]);
    await shows("#picked", /Picked 2.00 s/);
    await fill("#to", "3");
    await fill("#from", "1");
    await press("Enter");
    assert.deepEqual([await valueOf("#from"), await valueOf("#to")], ["1", "3"]);
    assert.deepEqual(await typeRange("-5", "99"), ["0", "8"]);
}

/** One core is busy, and the unsampled time of make and of the idle threads adds a third of one. */
export async function load() {
    await shows("#lanes .lane:first-child", /^CPU up to 1.[34] cores$/);
}

export async function heatMap() {
    await clickOn(".lane button", "ld");
    await page.click("#heat");
    await shows("#heat-scale", /each cell 20 ms. The strongest is 1.0 cores/);
    const colours = ["heat", "page"];
    assert.equal(await colourOn("#heat-canvas", 3.5 / 8, 30, colours), "heat");
    assert.equal(await colourOn("#heat-canvas", 3.5 / 8, 120, colours), "nothing");
    await drag("#heat-canvas", [3.5 / 8, 0.11], [3.5 / 8, 0.29]);
    assert.deepEqual([await valueOf("#from"), await valueOf("#to")], ["3.1", "3.3"]);
    await shows("#picked", /Picked 200.0 ms/);
}

export async function longHeatMap() {
    await open("long.html", "#heat=1");
    await shows("#heat-scale", /each cell 20 ms. The strongest is 1.0 cores.*rounded to 0.5 s/);
    assert.equal(await colourOn("#heat-canvas", 0.505, 30, ["heat", "page"]), "heat");
    assert.equal(await colourOn("#heat-canvas", 0.505, 120, ["heat", "page"]), "nothing");
    await drag("#heat-canvas", [0.105, 0.3], [0.115, 0.3]);
    assert.deepEqual([await valueOf("#from"), await valueOf("#to")], ["10", "11.5"]);
}

export async function saysWhatWasApplied() {
    assert(!(await isVisible("#applied")));
    await open("cut.html");
    await shows("#applied", /^Made with (?=.*--process javac)(?=.*--from 5s)/);
    assert(!(await isVisible("#program-button")));
    assert.equal(await valueOf("#from"), "5");
    await shows("#ticks", /^5 s/);
    await press("3");
    assert.doesNotMatch(await text("#function-table"), /lex|JavacParser/);
}
