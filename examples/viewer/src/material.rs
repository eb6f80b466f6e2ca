//! The pipeline, rebuilt from whatever code and layout the reloader hands over.

use std::collections::BTreeMap;

use shaderd_client::proto::Block;
use shaderd_client::{Reloader, Shader};

use crate::Result;

/// As `lit.vert` expects.
const VERTICES: u32 = 48 * 48 * 6;

pub struct Material {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    format: wgpu::TextureFormat,
    /// The vertex and the fragment shader, at their subscription ids.
    stages: [Option<Shader>; 2],
    pipeline: Option<Pipeline>,
}

struct Pipeline {
    pipeline: wgpu::RenderPipeline,
    groups: BTreeMap<u32, wgpu::BindGroup>,
    uniforms: BTreeMap<Slot, Uniform>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    set: u32,
    binding: u32,
}

struct Uniform {
    block: Block,
    buffer: wgpu::Buffer,
}

impl Material {
    pub fn new(adapter: &wgpu::Adapter, format: wgpu::TextureFormat) -> Result<Self> {
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        Ok(Self { device, queue, format, stages: [None, None], pipeline: None })
    }

    /// Call this once a frame. Returns the generation if there was an update.
    pub fn reload(&mut self, reloader: &Reloader) -> Option<u64> {
        let update = reloader.poll()?;
        for diagnostic in &update.diagnostics {
            eprintln!("{diagnostic}");
        }
        let has_changes = !update.changes.is_empty();
        for change in update.changes {
            self.stages[change.id as usize] = Some(change.shader);
        }
        if has_changes && let [Some(vertex), Some(fragment)] = &self.stages {
            let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
            let pipeline = self.create_pipeline(vertex, fragment);
            match pollster::block_on(scope.pop()) {
                None => self.pipeline = Some(pipeline),
                Some(error) => eprintln!("keeping the last pipeline: {error}"),
            }
        }
        Some(update.generation)
    }

    pub fn draw(&self, target: &wgpu::Texture, seconds: f32) {
        let view = target.create_view(&Default::default());
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store };
        let color_attachments =
            &[Some(wgpu::RenderPassColorAttachment { view: &view, depth_slice: None, resolve_target: None, ops })];
        let mut pass =
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        if let Some(Pipeline { pipeline, groups, uniforms }) = &self.pipeline {
            let aspect = target.width() as f32 / target.height() as f32;
            for Uniform { block, buffer } in uniforms.values() {
                self.queue.write_buffer(buffer, 0, &fill(block, seconds, aspect));
            }
            pass.set_pipeline(pipeline);
            for (set, group) in groups {
                pass.set_bind_group(*set, group, &[]);
            }
            pass.draw(0..VERTICES, 0..1);
        }
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }

    fn create_pipeline(&self, vertex: &Shader, fragment: &Shader) -> Pipeline {
        let [vertex_module, fragment_module] = [vertex, fragment].map(|shader| {
            let source = wgpu::ShaderSource::SpirV(shader.words().into());
            self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(&shader.name.shader), source })
        });
        let pipeline = self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module: &vertex_module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module: &fragment_module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(self.format.into())],
            }),
            primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });

        let uniforms = self.create_uniforms([vertex, fragment]);
        let groups =
            uniforms.keys().map(|slot| (slot.set, self.create_group(&pipeline, slot.set, &uniforms))).collect();
        Pipeline { pipeline, groups, uniforms }
    }

    fn create_uniforms(&self, stages: [&Shader; 2]) -> BTreeMap<Slot, Uniform> {
        let mut uniforms = BTreeMap::new();
        for binding in stages.iter().flat_map(|shader| &shader.layout.bindings).filter(|binding| binding.used) {
            let Some(block) = binding.block.clone() else { continue };
            let size = block.size.next_multiple_of(16);
            let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
            let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            });
            uniforms.insert(Slot { set: binding.set, binding: binding.binding }, Uniform { block, buffer });
        }
        uniforms
    }

    fn create_group(
        &self,
        pipeline: &wgpu::RenderPipeline,
        set: u32,
        uniforms: &BTreeMap<Slot, Uniform>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = uniforms
            .iter()
            .filter(|(slot, _)| slot.set == set)
            .map(|(slot, uniform)| wgpu::BindGroupEntry {
                binding: slot.binding,
                resource: uniform.buffer.as_entire_binding(),
            })
            .collect();
        let layout = &pipeline.get_bind_group_layout(set);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}

/// Places each value by the layout alone, so the shaders' blocks can be rearranged while this runs.
fn fill(block: &Block, seconds: f32, aspect: f32) -> Vec<u8> {
    let mut bytes = vec![0; block.size.next_multiple_of(4) as usize];
    for member in &block.members {
        let values: &[f32] = match member.name.as_str() {
            "eye" => &[0.0, 0.0, 3.0],
            "time" => &[seconds],
            "aspect" => &[aspect],
            "albedo" => &[0.8, 0.25, 0.1],
            "roughness" => &[0.4],
            _ => &[],
        };
        let room = &mut bytes[member.offset as usize..][..member.size as usize];
        for (to, from) in room.iter_mut().zip(values.iter().flat_map(|value| value.to_le_bytes())) {
            *to = from;
        }
    }
    bytes
}
