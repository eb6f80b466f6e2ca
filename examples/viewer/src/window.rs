//! Draws to a window.

use std::sync::Arc;
use std::time::Instant;

use shaderd_client::Reloader;
use wgpu::CurrentSurfaceTexture as Frame;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use crate::Result;
use crate::material::Material;

struct App {
    reloader: Reloader,
    started: Instant,
    view: Option<Result<View>>,
}

struct View {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    material: Material,
}

pub fn run(reloader: Reloader) -> Result<()> {
    let mut app = App { reloader, started: Instant::now(), view: None };
    EventLoop::new()?.run_app(&mut app)?;
    app.view.transpose().map(drop)
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.view.get_or_insert_with(|| View::open(events)).is_err() {
            events.exit();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(Ok(view)) = &mut self.view else { return };
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::Resized(_) => view.configure(),
            WindowEvent::RedrawRequested => {
                view.material.reload(&self.reloader);
                match view.surface.get_current_texture() {
                    Frame::Success(frame) | Frame::Suboptimal(frame) => {
                        view.material.draw(&frame.texture, self.started.elapsed().as_secs_f32());
                        view.material.queue.present(frame);
                    }
                    _ => view.configure(),
                }
                view.window.request_redraw();
            }
            _ => {}
        }
    }
}

impl View {
    fn open(events: &ActiveEventLoop) -> Result<Self> {
        let window = Arc::new(events.create_window(Window::default_attributes().with_title("shaderd viewer"))?);
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle(Box::new(window.clone())));
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let config = surface.get_default_config(&adapter, 1, 1).ok_or("the adapter can't draw to this window")?;
        let mut view = Self { material: Material::new(&adapter, config.format)?, window, surface, config };
        view.configure();
        Ok(view)
    }

    fn configure(&mut self) {
        let size = self.window.inner_size();
        self.config.width = size.width.max(1);
        self.config.height = size.height.max(1);
        self.surface.configure(&self.material.device, &self.config);
    }
}
