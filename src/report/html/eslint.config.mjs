import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    files: ["script/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      // The files share one scope, which only tsc sees whole.
      "no-undef": "off",
      eqeqeq: "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names from a trace must stay text: use html() or textContent.",
        })),
      ],
    },
  },
];
