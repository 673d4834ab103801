// The view lives in the address: it survives a reload and a new tab, and Back undoes each step.
import assert from "node:assert/strict";
import {
    click,
    clickOn,
    dragRange,
    fill,
    isVisible,
    newTab,
    open,
    page,
    point,
    press,
    shows,
    text,
    travel,
    visit,
} from "../browser.js";

/** Both what the controls say and what the views show. */
async function view() {
    const shown = await text("#status, #picked, #matched, #shape, .picks, [aria-pressed=true]");
    const boxes = await page.$$eval("#from, #to, #search", (all) => all.map(({ value }) => value));
    return [shown, ...boxes, await isVisible("#unzoom")];
}

export async function address() {
    const steps = [
        () => dragRange(0.55, 0.9),
        () => clickOn(".lane button", "javac"),
        async () => {
            await point(1, 0.2);
            await click();
        },
        async () => {
            await fill("#search", "visit5|#&=%é");
            await page.waitForFunction(() => location.hash.includes("%C3%A9"));
            await press("Enter");
        },
        async () => {
            await press("ArrowDown", "m");
            await clickOn("#menu button", "Hide");
        },
        () => press("2"),
    ];
    const views = [await view()];
    for (const step of steps) {
        await step();
        views.push(await view());
        assert.notDeepEqual(views.at(-1), views.at(-2));
    }
    await page.reload();
    assert.deepEqual(await view(), views.at(-1));

    const shared = await page.evaluate(() => location.href);
    for (const earlier of views.slice(0, -1).reverse()) {
        await travel(-1);
        assert.deepEqual(await view(), earlier);
    }
    await travel(2);
    assert.deepEqual(await view(), views[2]);
    await newTab();
    await visit(shared);
    assert.deepEqual(await view(), views.at(-1));
}

/** An address may have been cut short, or made for another page. */
export async function oddAddress() {
    const odd = ["value", "from", "to", "language", "view", "zoom", "chosen", "sort", "order"];
    await open("page.html", `#${odd.map((key) => `${key}=constructor`).join("&")}&x=%E0%A4`);
    await shows("#status", /^all · 10.00 s/);
    await open("page.html", "#program=gone");
    await shows("#empty", /no samples/);
    await page.click("#clear");
    await shows("#status", /^all · 10.00 s/);
}
