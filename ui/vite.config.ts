import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../src/tradewind/server/dashboard",
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    // The designer's chunk is mostly CodeMirror, and only that page loads it.
    chunkSizeWarningLimit: 700,
    modulePreload: { polyfill: false },
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
