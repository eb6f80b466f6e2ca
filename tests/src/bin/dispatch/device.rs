use std::io::Write;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use shaderd_client::Layout;
use shaderd_client::proto::Binding;
use shaderd_tests::tools::RESULT_BYTES;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferBindingType, BufferUsages};

/// For some small shaders, lavapipe would take all the memory that there is.
const MAX_DATA_BYTES: u64 = 2 << 30;

pub fn run() {
    let files: Vec<_> = std::env::args().skip(1).map(|path| fs_err::read(path).unwrap()).collect();
    let (shaders, []) = files.as_chunks() else { panic!("usage: dispatch (ARTIFACT LAYOUT DATA)...") };
    let (device, queue) = open_device();
    setrlimit(Resource::Data, Rlimit { current: Some(MAX_DATA_BYTES), ..getrlimit(Resource::Data) }).unwrap();
    for [code, layout, data] in shaders {
        dispatch(&device, &queue, code, &serde_json::from_slice(layout).unwrap(), data);
    }
}

fn dispatch(device: &wgpu::Device, queue: &wgpu::Queue, code: &[u8], layout: &Layout, data: &[u8]) {
    let module = create_module(device, code, &layout.entry_point);
    let buffer =
        |contents: &[u8], usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
    let input = buffer(data, BufferUsages::UNIFORM | BufferUsages::STORAGE);
    let result = buffer(&[0; RESULT_BYTES], BufferUsages::STORAGE | BufferUsages::MAP_READ);
    let mut slots = Vec::new();
    let mut entries = Vec::new();
    for binding in &layout.bindings {
        slots.push(layout_entry(binding));
        let buffer = if binding.name == "data" { &input } else { &result };
        let resource = buffer.as_entire_binding();
        entries.push(wgpu::BindGroupEntry { binding: binding.binding, resource });
    }
    let group_layout =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &slots });
    let groups =
        wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &[Some(&group_layout)], immediate_size: 0 };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&groups)),
        module: &module,
        entry_point: Some(&layout.entry_point),
        compilation_options: Default::default(),
        cache: None,
    });

    let group =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &group_layout, entries: &entries });
    queue.submit([record_dispatch(device, &pipeline, &group)]);
    result.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    std::io::stdout().write_all(&result.get_mapped_range(..).unwrap()).unwrap();
    // The next shader may crash the driver.
    std::io::stdout().flush().unwrap();
}

fn open_device() -> (wgpu::Device, wgpu::Queue) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let required_features =
        wgpu::Features::PASSTHROUGH_SHADERS | wgpu::Features::MAPPABLE_PRIMARY_BUFFERS | wgpu::Features::SHADER_F16;
    pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor { required_features, ..Default::default() }))
        .unwrap()
}

fn create_module(device: &wgpu::Device, code: &[u8], entry_point: &str) -> wgpu::ShaderModule {
    if let Ok(text) = std::str::from_utf8(code)
        && !text.contains('\0')
    {
        let source = wgpu::ShaderSource::Wgsl(text.into());
        return device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    }
    let entry = wgpu::PassthroughShaderEntryPoint { name: entry_point.into(), workgroup_size: (1, 1, 1) };
    let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
        entry_points: vec![entry].into(),
        spirv: Some(wgpu::util::make_spirv_raw(code)),
        ..Default::default()
    };
    #[allow(unsafe_code)]
    // SAFETY: the tests have had spirv-val check the module, and bind what it declares.
    unsafe {
        device.create_shader_module_passthrough(descriptor)
    }
}

fn layout_entry(binding: &Binding) -> wgpu::BindGroupLayoutEntry {
    let ty = match binding.access.as_deref() {
        None => BufferBindingType::Uniform,
        Some(access) => BufferBindingType::Storage { read_only: access == "read" },
    };
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    wgpu::BindGroupLayoutEntry { binding: binding.binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
}

fn record_dispatch(
    device: &wgpu::Device,
    pipeline: &wgpu::ComputePipeline,
    group: &wgpu::BindGroup,
) -> wgpu::CommandBuffer {
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    encoder.finish()
}
