// node scenarios.js NAME...: runs those of scenarios/, each on a newly opened ./page.html.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { browser, mishaps, newTab, open } from "./browser.js";

try {
    const scenarios = {};
    for (const file of readdirSync(new URL("scenarios", import.meta.url)))
        Object.assign(scenarios, await import(`./scenarios/${file}`));
    await newTab();
    for (const name of process.argv.slice(2)) {
        await open("page.html");
        await scenarios[name]();
        assert.deepEqual(mishaps, []);
    }
} finally {
    await browser.close();
}
