// Opens a device of Dawn, which is Chrome's WebGPU, and answers each line of input with one line.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import type * as WebGpu from "webgpu";

// Unlike `import`, `require` looks in NODE_PATH.
const { create, globals } = createRequire(import.meta.url)("webgpu") as typeof WebGpu;
Object.assign(globalThis, globals);

async function openDevice(gpu: GPU): Promise<GPUDevice> {
  const adapter = await gpu.requestAdapter();
  if (!adapter) throw new Error("Dawn has no adapter");
  const requiredLimits: Record<string, number> = {};
  for (const name in adapter.limits) requiredLimits[name] = Number(Reflect.get(adapter.limits, name));
  return adapter.requestDevice({ requiredFeatures: [...adapter.features] as GPUFeatureName[], requiredLimits });
}

export async function serve<Request>(
  backend: string,
  answer: (device: GPUDevice, request: Request) => Promise<object>,
): Promise<never> {
  // A global, since the device would not outlive it.
  const { gpu } = Object.assign(globalThis, { gpu: create([`backend=${backend}`]) });
  const device = await openDevice(gpu);
  for await (const line of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await answer(device, JSON.parse(line) as Request)));
  }
  // Dawn keeps the event loop alive.
  process.exit();
}
