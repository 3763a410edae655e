// The script of the CPU device's workers. The bundler puts it inside weft-cpu.wasm.
import install from "go:wasm_exec";
import { privateScope } from "../scope.ts";
import { Crew, help } from "./crew.ts";
import { type Endpoint, type Help, type Lead, type Message, post } from "./port.ts";

const page = (globalThis.process?.getBuiltinModule?.("node:worker_threads").parentPort ?? globalThis) as Endpoint & {
  onmessage: ((event: MessageEvent) => void) | null;
};

/** Tells the page that the device is gone. */
function fail(thrown: unknown): void {
  page.postMessage(String(thrown), []);
}

async function lead({ compiler, check, nonFinite, helpers }: Lead): Promise<void> {
  const port = {
    post: (message: Message) => post(page, message),
    listen(receive: (message: Message) => void): void {
      page.onmessage = ({ data }) => {
        try {
          receive(data);
          if (go.exited) fail("Go exited");
        } catch (thrown) {
          fail(thrown);
        }
      };
    },
  };
  const Go = install(privateScope({ port, crew: Crew.of(helpers), check, nonFinite, fail }));
  const go = new Go();
  // Compiling makes much garbage, and keeps little. The limit is for large kernels, since this memory never shrinks.
  go.env = { GOGC: "1000", GOMEMLIMIT: "128MiB" };
  await go.run(await WebAssembly.instantiate(compiler, go.importObject));
}

page.onmessage = ({ data }: MessageEvent<Lead | Help>) => {
  if ("leader" in data) help(data.leader);
  else lead(data).catch(fail);
};
