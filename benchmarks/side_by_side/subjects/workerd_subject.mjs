// A fresh Worker for each program, with no network, reaching the tools by RPC.
import { WorkerEntrypoint } from "cloudflare:workers";
import { tools } from "tools.mjs";

export class Tools extends WorkerEntrypoint {
  call(name, input) {
    return tools[name](input);
  }
}

const wrap = (code) => `
  import { WorkerEntrypoint } from "cloudflare:workers";
  export default class extends WorkerEntrypoint {
    async run() {
      const tools = new Proxy({}, { get: (_, name) => (input) => this.env.TOOLS.call(name, input) });
      ${code}
    }
  }`;

export default {
  async fetch(request, env, ctx) {
    const { code } = await request.json();
    const worker = env.LOADER.get(null, () => ({
      compatibilityDate: "2026-06-01",
      mainModule: "program.js",
      modules: { "program.js": wrap(code) },
      env: { TOOLS: ctx.exports.Tools({}) },
      globalOutbound: null,
    }));
    return Response.json({ result: await worker.getEntrypoint().run() });
  },
};
