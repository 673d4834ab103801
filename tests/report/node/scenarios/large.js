// A page of 100,000 stacks, and a deep one.
import assert from "node:assert/strict";
import { boxOf, click, fill, page, point, press, settle, shows } from "../browser.js";

export async function large() {
    await shows("#status", /^all · 125,000/);
    await point(1, 0.9);
    await click();
    await press("ArrowDown");
    await page.$eval("#flame", (pane) => (pane.scrollTop = 1e9));
    await settle();
    const { x, y, height } = await boxOf("#flame");
    await page.mouse.move(x + 10, y + height - 8);
    await shows("#tooltip", /^bottom 25,000/);
    await press("Escape", "2", "ArrowDown", "ArrowRight");
    await shows("#status", /^level5::f\d+_3 · 100 /);
    await fill("#search", "level1::f3_0");
    await shows("#matched", /10,000 \(8.00%\)/);
    await press("Escape", "3");
    await shows("#status", /^12,443 functions/);
    assert((await page.$$("tr")).length < 1000);
}

/** Prints what each action costs the page's thread. That is a figure, not a check. */
export async function speed() {
    const session = await page.createCDPSession();
    await session.send("Performance.enable", { timeDomain: "threadTicks" });
    const spent = async () => {
        await settle();
        const { metrics } = await session.send("Performance.getMetrics");
        return 1000 * metrics.find(({ name }) => name === "TaskDuration").value;
    };
    const actions = {
        hover: () => point(5, 0.3),
        zoom: click,
        invert: () => press("2"),
        search: () => fill("#search", "level3"),
        table: () => press("Escape", "3"),
    };
    for (const [name, action] of Object.entries(actions)) {
        const before = await spent();
        await action();
        console.log(`${name}: ${((await spent()) - before).toFixed(0)} ms`);
    }
}
