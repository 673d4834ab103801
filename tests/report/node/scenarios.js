// node scenarios.js NAME...: uses ./page.html as a person would. known_capture.h has the numbers.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const ROW_HEIGHT = 19;

const browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
    args: ["--disable-gpu", "--disable-quic"],
    timeout: 200000,
});
const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, offline: true });
page.setDefaultTimeout(200000);
const mishaps = [];
page.on("pageerror", (error) => mishaps.push(error.stack));
page.on("console", (message) => message.type() === "error" && mishaps.push(message.text()));
page.on("dialog", (dialog) => mishaps.push(`dialog: ${dialog.message()}`));
page.on("request", (request) => request.isNavigationRequest() || mishaps.push(request.url()));

const settle = () =>
    page.evaluate(() => new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r))));

async function open(name) {
    await page.goto(pathToFileURL(name).href);
    await settle();
}

async function text(selector) {
    await settle();
    return (await page.locator(selector).allInnerTexts()).join("|").replace(/\s+/g, " ");
}

const shows = async (selector, pattern) => assert.match(await text(selector), pattern);

async function press(...keys) {
    for (const key of keys) await page.keyboard.press(key);
}

/** Moves to a place in the flame graph: a depth, and a share of the width. */
async function point(depth, across) {
    const { x, y, width } = await page.locator("#flame-canvas").boundingBox();
    await page.mouse.move(x + width * across, y + (depth + 0.5) * ROW_HEIGHT);
}

async function click() {
    await page.mouse.down();
    await page.mouse.up();
}

/** The name of the theme's colour that is nearest to what is painted at a place. */
async function colourAt(depth, across, names) {
    await settle();
    return page.evaluate(
        ([y, across, names]) => {
            const canvas = document.getElementById("flame-canvas");
            const pixel = canvas.getContext("2d").getImageData(canvas.width * across, y, 1, 1).data;
            const style = getComputedStyle(document.documentElement);
            const distance = (name) => {
                const parts = style.getPropertyValue(`--${name}`).match(/\w\w/g);
                return Math.hypot(...parts.map((part, i) => parseInt(part, 16) - pixel[i]));
            };
            return pixel[3] ? names.sort((a, b) => distance(a) - distance(b))[0] : "nothing";
        },
        [depth * ROW_HEIGHT + 2, across, names],
    );
}

const scenarios = {
    async header() {
        await shows("h1", /^java -jar app.jar$/);
        await shows("#facts", /Duration 2.00 s CPU 1.00 s Samples 100 Truncated 5 \(5.0%\)/);
        await shows("#facts", /Guessed 0 Dropped 3/);
        await shows("#legend", /VM 5.0% Interpreted 0.0% C1 20.0% C2 15.0% Inlined 60.0%/);
        const kinds = ["native", "vm", "interpreted", "c1", "c2", "inlined", "marker"];
        assert.equal(await colourAt(1, 0.5, kinds), "interpreted");
        assert.equal(await colourAt(2, 0.5, kinds), "c2");
        assert.equal(await colourAt(3, 0.5, kinds), "inlined");
        assert.equal(await colourAt(3, 0.7, kinds), "nothing");
        assert.equal(await colourAt(2, 0.98, kinds), "vm");
    },

    async bytes() {
        await shows("#facts", /Heap 1.5 MiB/);
        await shows("#legend", /Baseline 100.0%/);
        await point(1, 0.5);
        await shows("#tooltip", /script.grow 1.5 MiB/);
    },

    async metrics() {
        await shows(
            "#facts",
            /CPU 10.0 ms Alloc 7.0 MiB Live 4.0 MiB Lock 50.0 ms Nativemem 24.0 MiB/,
        );
        await shows("#facts", /Peak nativelive 24.0 MiB/);
        await shows("#levels", /live: 0 to 4.0 MiB.*nativelive: 0 to 24.0 MiB/);
        await shows("#status", /^all · 10.0 ms/);
        await page.selectOption("#series", { label: "Nativelive" });
        await shows("#status", /^all · 8.0 MiB/);
        await point(2, 0.5);
        await shows("#tooltip", /Zip.open 8.0 MiB, 100.0%/);
        await page.selectOption("#series", { label: "Lock" });
        await page.fill("#from", "0.35");
        await press("Enter");
        await shows("#picked", /Picked 20.0 ms \(40.0%\)/);
    },

    async mouse() {
        await point(2, 0.5);
        await shows("#tooltip", /App.parse 800 ms, 80.0% of all self 200 ms.*C1 25.0%, C2 75.0%/);
        await point(1, 0.9);
        await click();
        await point(4, 0.05);
        await shows("#tooltip", /HashMap.get 150 ms/);
        await page.click("#unzoom");
        await page.click("#view-inverted");
        await point(1, 0.5);
        await shows("#tooltip", /HashMap.get 750 ms/);
        await point(2, 0.7);
        await shows("#tooltip", /Worker.walk 150 ms/);
    },

    async keyboard() {
        await press("ArrowDown", "ArrowRight", "ArrowDown", "Enter");
        await shows("#status", /^Worker.walk · 150 ms/);
        assert(await page.isVisible("#unzoom"));
        await press("Backspace");
        await shows("#status", /^Worker.run/);
        await press("Escape");
        assert(!(await page.isVisible("#unzoom")));
        await press("2", "ArrowDown", "f");
        await shows("#chosen", /^java.util.HashMap.get$/);
        await press("ArrowDown");
        await shows("#chosen", /^App.parse$/);
        await press("?");
        await shows("dialog", /Zoom to the frame/);
    },

    async search() {
        const expected = { walk: "150", "main|get$": "950", "[truncated": "50.0", "Walk(": "0" };
        for (const [query, ms] of Object.entries(expected)) {
            await press("Escape", "/");
            await page.keyboard.insertText(query);
            await shows("#matched", new RegExp(`^Matched ${ms} `));
        }
        await page.fill("#search", "parse");
        await shows("#matched", /\(80.0%\)/);
        assert.equal(await colourAt(2, 0.5, ["match", "c2"]), "match");
    },

    async functions() {
        await press("3");
        const first = "#function-table tbody tr:first-child";
        await shows(first, /^75.0% 750 ms 75.0% 750 ms java.util.HashMap.get/);
        await shows("#callers tbody tr", /^60.0% 600 ms App.parse\|15.0% 150 ms Worker.walk$/);
        await page.click("#callers >> text=Worker.walk");
        await shows("#callees tbody tr", /150 ms Worker.walk/);
        await shows("#function-table [aria-current=true]", /^0.0% 0 15.0% 150 ms Worker.walk/);
        await page.click("#function-table >> text=Total %");
        await shows(first, /80.0% 800 ms App.main/);
        await page.click("#function-table >> text=Total %");
        await shows(first, /5.0% 50.0 ms/);
    },

    async timeline() {
        const { x, y, width } = await page.locator(".lane canvas").first().boundingBox();
        await page.mouse.move(x + width * 0.3, y + 5);
        await page.mouse.down();
        await page.mouse.move(x + width + 5, y + 5, { steps: 3 });
        await page.mouse.up();
        await shows("#picked", /Picked (69|70|71)0 ms/);
        await page.click(".lane >> text=main 101");
        await shows("#status", /^all · (49|50|51)0 ms/);
        await page.click("#clear");
        await page.selectOption("#thread", { label: "worker 102" });
        await shows("#picked", /Picked 200 ms \(20.0%\)/);
        await page.fill("#to", "1");
        await press("Enter");
        await shows("#empty", /no samples/);
        assert(await page.isVisible("#empty"));
    },

    async theme() {
        const background = () => page.evaluate(() => getComputedStyle(document.body).background);
        const light = await background();
        await page.emulateMedia({ colorScheme: "dark" });
        await settle();
        assert.notEqual(await background(), light);
        await press("t");
        assert.equal(await background(), light);
    },

    async wall() {
        await shows("#facts", /CPU 1.00 s Off-CPU 500 ms/);
        await shows("#status", /^all · 1.50 s/);
        await page.selectOption("#series", { label: "Off-CPU" });
        await point(1, 0.5);
        await shows("#tooltip", /Worker.run 500 ms, 100.0%/);
    },

    async hostile() {
        const name = readFileSync("name", "utf8");
        const holds = async (selector) => assert((await text(selector)).includes(name), selector);
        await point(2, 0.98);
        for (const selector of ["#tooltip", "#notes", "#lanes"]) await holds(selector);
        await shows("h1", /<img src=x onerror=alert\(1\)>/);
        await page.fill("#search", name);
        await shows("#matched", /50.0 ms/);
        await page.click("#view-functions");
        for (const selector of ["#function-table", "#chosen"]) await holds(selector);
        assert.notEqual(await page.title(), "run");
        assert.equal(await page.locator("img").count(), 0);

        await open("more.html");
        await press("3");
        await shows("#function-table tbody .name", /^all\|__proto__\|constructor$/);
    },

    async diff() {
        const colours = ["slower", "faster", "marker"];
        await point(2, 0.25);
        await shows("#tooltip", /same 500 → 520: \+20 \(4.0%\), within sampling noise$/);
        await point(2, 0.7);
        await shows("#tooltip", /slower 100 → 400: \+300 \(300.0%\)$/);
        assert.equal(await colourAt(2, 0.25, colours), "marker");
        assert.equal(await colourAt(2, 0.7, colours), "slower");
        assert.equal(await colourAt(2, 0.9, colours), "faster");
        await press("3");
        await shows("#function-table", /300 0 −300 −300 gone.* 500 520 ~ \+20 ~ \+20 same/);
    },

    async noiseAgreesWithText() {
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
    },

    /** Prints what each action costs the page's thread. That is a figure, not a check. */
    async speed() {
        const session = await page.context().newCDPSession(page);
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
            search: () => page.fill("#search", "level3"),
            table: () => press("Escape", "3"),
        };
        for (const [name, action] of Object.entries(actions)) {
            const before = await spent();
            await action();
            console.log(`${name}: ${((await spent()) - before).toFixed(0)} ms`);
        }
    },

    async large() {
        await shows("#status", /^all · 125,000/);
        await point(1, 0.9);
        await click();
        await press("ArrowDown");
        await page.locator("#flame").evaluate((pane) => (pane.scrollTop = 1e9));
        await settle();
        const { x, y, height } = await page.locator("#flame").boundingBox();
        await page.mouse.move(x + 10, y + height - 8);
        await shows("#tooltip", /^bottom 25,000/);
        await press("Escape", "2", "ArrowDown", "ArrowRight");
        await shows("#status", /^level5::f\d+_3 · 100,/);
        await page.fill("#search", "level1::f3_0");
        await shows("#matched", /10,000 \(8.0%\)/);
        await press("Escape", "3");
        await shows("#status", /^12,443 functions/);
        assert((await page.locator("tr").count()) < 1000);
    },
};

try {
    for (const name of process.argv.slice(2)) {
        await open("page.html");
        await scenarios[name]();
        assert.deepEqual(mishaps, []);
    }
} finally {
    await browser.close();
}
