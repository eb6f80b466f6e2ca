// Hands WGSL to Dawn, which is Chrome's WebGPU. Each line of input is a request, and gets one line in answer.

import { serve } from "./dawn_device.mts";

interface Request {
  code: string;
  stage: "vertex" | "fragment" | "compute";
  entryPoint: string;
  groups: GPUBindGroupLayoutEntry[][];
  immediateSize: number;
  constants: Record<string, number>;
  attributes: GPUVertexAttribute[];
  targets: (GPUColorTargetState | null)[];
  // For a fragment stage: a vertex stage that writes its inputs.
  feeder: string;
}

interface Answer {
  module?: string;
  pipeline?: string;
}

function createPipeline(device: GPUDevice, module: GPUShaderModule, request: Request): void {
  const { entryPoint, constants, attributes, targets, immediateSize } = request;
  const bindGroupLayouts = request.groups.map((entries) => device.createBindGroupLayout({ entries }));
  const layout = device.createPipelineLayout({ bindGroupLayouts, immediateSize });
  const stage = { module, entryPoint, constants };
  // A pipeline needs some attachment, also where the shader writes no colour.
  const depthStencil: GPUDepthStencilState = { format: "depth32float", depthWriteEnabled: true, depthCompare: "less" };
  if (request.stage === "compute") {
    device.createComputePipeline({ layout, compute: stage });
  } else if (request.stage === "vertex") {
    const buffers = [{ arrayStride: 16, attributes }];
    device.createRenderPipeline({ layout, depthStencil, vertex: { ...stage, buffers } });
  } else {
    const vertex = { module: device.createShaderModule({ code: request.feeder }) };
    device.createRenderPipeline({ layout, depthStencil, vertex, fragment: { ...stage, targets } });
  }
}

async function judge(device: GPUDevice, request: Request): Promise<Answer> {
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code: request.code });
  const moduleError = await device.popErrorScope();
  if (moduleError) return { module: moduleError.message };

  device.pushErrorScope("validation");
  let thrown: string | undefined;
  try {
    createPipeline(device, module, request);
  } catch (error) {
    // A value outside one of WebGPU's enums is thrown, and not reported to the scope.
    thrown = String(error);
  }
  const pipelineError = await device.popErrorScope();
  return { pipeline: thrown ?? pipelineError?.message };
}

await serve("null", judge);
