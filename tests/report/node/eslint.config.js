import js from "@eslint/js";

export default [
    js.configs.recommended,
    // The page's scripts share one scope, in which tsc finds the undefined names.
    { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error", "no-eval": "error" } },
    {
        files: ["src/report/page/*.js"],
        languageOptions: { sourceType: "script" },
        rules: {
            "no-unused-vars": ["error", { vars: "local" }],
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({
                    property,
                    message: "Names from the profiled program must stay text.",
                })),
            ],
        },
    },
];
