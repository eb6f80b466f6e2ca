//! Draws to a PNG file.

use std::path::Path;
use std::time::Duration;

use shaderd_client::Reloader;

use crate::Result;
use crate::material::Material;

/// Its rows are a multiple of the 256 bytes that a copy from a texture needs.
const SIDE: u32 = 256;
const BYTES_PER_PIXEL: u32 = 4;
const FRAME: Duration = Duration::from_millis(16);

/// Prints each generation once its picture is written.
pub fn run(reloader: &Reloader, path: &Path) -> Result<()> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let format = wgpu::TextureFormat::Rgba8UnormSrgb;
    let mut material = Material::new(&pollster::block_on(instance.request_adapter(&Default::default()))?, format)?;
    let target = material.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    loop {
        if let Some(generation) = material.reload(reloader) {
            material.draw(&target, 0.0);
            save(&material, &target, path)?;
            println!("{generation}");
        }
        std::thread::sleep(FRAME);
    }
}

fn save(Material { device, queue, .. }: &Material, texture: &wgpu::Texture, path: &Path) -> Result<()> {
    let size = u64::from(SIDE * SIDE * BYTES_PER_PIXEL);
    let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(SIDE * BYTES_PER_PIXEL), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        texture.size(),
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;

    let mut encoder = png::Encoder::new(std::fs::File::create(path)?, SIDE, SIDE);
    encoder.set_color(png::ColorType::Rgba);
    Ok(encoder.write_header()?.write_image_data(&buffer.get_mapped_range(..)?)?)
}
