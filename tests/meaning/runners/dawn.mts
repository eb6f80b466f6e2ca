// Runs a request of webgpu.py on Dawn. Bytes are written in hexadecimal.

import { serve } from "../../corpus/judges/dawn_device.mts";

interface Resource {
  name: string;
  entry: GPUBindGroupLayoutEntry;
  data: string;
  is_written: boolean;
  address_mode: GPUAddressMode;
}

interface Request {
  stages: { code: string; entry_point: string; constants: Record<string, number> }[];
  groups: Resource[][];
  immediates: string;
  counts: [number, number, number, number?];
  vertices: { location: number; format: GPUVertexFormat; data: string }[];
  targets: (GPUTextureFormat | null)[];
  samples: number;
  size: [number, number];
  row_bytes: number;
}

// The buffers that the host reads afterwards, by name or by location.
type Copies = Map<string | number, GPUBuffer>;

function makeBuffer(device: GPUDevice, hex: string): GPUBuffer {
  const { UNIFORM, STORAGE, VERTEX, COPY_SRC, COPY_DST } = GPUBufferUsage;
  const buffer = device.createBuffer({ size: hex.length / 2, usage: UNIFORM | STORAGE | VERTEX | COPY_SRC | COPY_DST });
  device.queue.writeBuffer(buffer, 0, Buffer.from(hex, "hex"));
  return buffer;
}

function makeReadable(device: GPUDevice, size: number): GPUBuffer {
  return device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
}

function makeResource(device: GPUDevice, resource: Resource): GPUBindingResource {
  if (resource.entry.buffer) return { buffer: makeBuffer(device, resource.data) };
  if (resource.entry.sampler) return device.createSampler({ addressModeU: resource.address_mode });
  const usage = GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_DST;
  const texture = device.createTexture({ size: [2, 1], format: "rgba8unorm", usage });
  device.queue.writeTexture({ texture }, Buffer.from(resource.data, "hex"), {}, [2, 1]);
  return texture.createView();
}

class Run {
  device: GPUDevice;
  request: Request;
  encoder: GPUCommandEncoder;
  layouts: GPUBindGroupLayout[];
  layout: GPUPipelineLayout;
  stages: GPUProgrammableStage[];
  buffers: Copies = new Map();
  images: Copies = new Map();

  constructor(device: GPUDevice, request: Request) {
    this.device = device;
    this.request = request;
    this.stages = request.stages.map(({ code, entry_point: entryPoint, constants }) => {
      return { module: device.createShaderModule({ code }), entryPoint, constants };
    });
    this.layouts = request.groups.map((group) => device.createBindGroupLayout({ entries: group.map((r) => r.entry) }));
    const immediateSize = request.immediates.length / 2;
    this.layout = device.createPipelineLayout({ bindGroupLayouts: this.layouts, immediateSize });
    this.encoder = device.createCommandEncoder();
  }

  // Returns the buffers that the shader writes.
  bind(pass: GPUBindingCommandsMixin): Map<string, GPUBuffer> {
    const written = new Map<string, GPUBuffer>();
    this.request.groups.forEach((group, number) => {
      const entries = group.map((given) => {
        const resource = makeResource(this.device, given);
        if (given.is_written && "buffer" in resource) written.set(given.name, resource.buffer);
        return { binding: given.entry.binding, resource };
      });
      pass.setBindGroup(number, this.device.createBindGroup({ layout: this.layouts[number], entries }));
    });
    if (this.request.immediates) pass.setImmediates(0, Buffer.from(this.request.immediates, "hex"));
    return written;
  }

  dispatch(): void {
    const [x, y, z] = this.request.counts;
    const pass = this.encoder.beginComputePass();
    pass.setPipeline(this.device.createComputePipeline({ layout: this.layout, compute: this.stages[0] }));
    const written = this.bind(pass);
    pass.dispatchWorkgroups(x, y, z);
    pass.end();
    for (const [name, buffer] of written) {
      const copy = makeReadable(this.device, buffer.size);
      this.encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
      this.buffers.set(name, copy);
    }
  }

  renderPipeline(): GPURenderPipeline {
    const buffers = this.request.vertices.map(({ location, format }) => {
      return { arrayStride: 16, attributes: [{ shaderLocation: location, format, offset: 0 }] };
    });
    return this.device.createRenderPipeline({
      layout: this.layout,
      vertex: { ...this.stages[0], buffers },
      fragment: { ...this.stages[1], targets: this.request.targets.map((format) => format && { format }) },
      multisample: { count: this.request.samples },
    });
  }

  image(format: GPUTextureFormat, sampleCount: number): GPUTexture {
    const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
    return this.device.createTexture({ size: this.request.size, format, sampleCount, usage });
  }

  attachment(image: GPUTexture): GPURenderPassColorAttachment {
    const { samples } = this.request;
    const views = samples > 1 ? { view: this.image(image.format, samples), resolveTarget: image } : { view: image };
    return { ...views, loadOp: "clear", storeOp: "store" };
  }

  draw(): void {
    const { targets, vertices, counts, size, row_bytes: bytesPerRow } = this.request;
    const images = targets.map((format) => format && this.image(format, 1));
    const pass = this.encoder.beginRenderPass({ colorAttachments: images.map((each) => each && this.attachment(each)) });
    pass.setPipeline(this.renderPipeline());
    vertices.forEach(({ data }, index) => pass.setVertexBuffer(index, makeBuffer(this.device, data)));
    this.bind(pass);
    pass.draw(...counts);
    pass.end();
    images.forEach((texture, location) => {
      if (!texture) return;
      const buffer = makeReadable(this.device, bytesPerRow * size[1]);
      this.encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, size);
      this.images.set(location, buffer);
    });
  }
}

async function read(copies: Copies): Promise<Record<string, string>> {
  const contents: Record<string, string> = {};
  for (const [key, buffer] of copies) {
    await buffer.mapAsync(GPUMapMode.READ);
    contents[key] = Buffer.from(buffer.getMappedRange()).toString("hex");
  }
  return contents;
}

async function answer(device: GPUDevice, request: Request): Promise<object> {
  device.pushErrorScope("internal");
  device.pushErrorScope("validation");
  const run = new Run(device, request);
  if (request.targets.length > 0) run.draw();
  else run.dispatch();
  device.queue.submit([run.encoder.finish()]);
  const errors = [await device.popErrorScope(), await device.popErrorScope()];
  const error = errors.find(Boolean);
  return error ? { error: error.message } : { buffers: await read(run.buffers), images: await read(run.images) };
}

await serve("vulkan", answer);
