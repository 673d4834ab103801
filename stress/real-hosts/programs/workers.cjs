// Spends time in compiled JavaScript on two threads, in OpenSSL on libuv's pool, and in a child.
const { execFileSync } = require("node:child_process");
const { pbkdf2 } = require("node:crypto");
const { Worker, isMainThread, parentPort } = require("node:worker_threads");

/** @type {(n: number) => number} */
const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

if (isMainThread) {
    console.log(fibonacci(38), execFileSync("echo", ["child"]).toString().trim());
    new Worker(__filename).on("message", (result) =>
        pbkdf2("secret", "salt", 1500000, 8, "sha256", (_, key) =>
            console.log(result, key.toString("hex")),
        ),
    );
} else {
    parentPort.postMessage(fibonacci(38));
}
