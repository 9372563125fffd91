//! A small wgpu program, for the guide "Capture a program": `heat SHADER`.
//!
//! It lets heat spread along two rods with the shader in that file, and prints the warmest place of each.

use std::error::Error;

use wgpu::util::DeviceExt;

/// The cells of each rod, and its number of steps.
const RODS: [(u32, usize); 2] = [(16_384, 40), (1024, 10)];
const WORKGROUP_SIZE: u32 = 64;

const WARMEST: &str = "
@group(0) @binding(0) var<storage, read> heat: array<f32>;
@group(0) @binding(1) var<storage, read_write> warmest: atomic<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    atomicMax(&warmest, u32(heat[id.x] * 1000.0));
}";

fn pipeline(device: &wgpu::Device, name: &str, source: &str) -> wgpu::ComputePipeline {
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some(name),
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(name),
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

fn buffer(device: &wgpu::Device, contents: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

fn main() -> Result<(), Box<dyn Error>> {
    let source = std::fs::read_to_string(std::env::args_os().nth(1).ok_or("usage: heat SHADER")?)?;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN,
        // This has wgpu pass labels on to Vulkan, where they name the captured shaders.
        flags: wgpu::InstanceFlags::DEBUG,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapter = wgpu::util::initialize_adapter_from_env_or_default(&instance, None);
    let adapter = pollster::block_on(adapter)?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let spread = pipeline(&device, "spread", &source);
    let find_warmest = pipeline(&device, "warmest", WARMEST);

    for (cells, steps) in RODS {
        let start =
            (0..cells).flat_map(|cell| (f64::from(cell).powi(2).sin().abs() as f32).to_le_bytes());
        let start = Vec::from_iter(start);
        let heat = [(); 2].map(|()| buffer(&device, &start, wgpu::BufferUsages::STORAGE));
        let warmest =
            buffer(&device, &[0; 4], wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
        let result =
            buffer(&device, &[0; 4], wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut dispatch = |pipeline: &wgpu::ComputePipeline, buffers: [&wgpu::Buffer; 2]| {
            let entries = (0..).zip(buffers).map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            });
            let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.get_bind_group_layout(0),
                entries: &Vec::from_iter(entries),
            });
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(cells / WORKGROUP_SIZE, 1, 1);
        };
        (0..steps).for_each(|step| dispatch(&spread, [&heat[step % 2], &heat[1 - step % 2]]));
        dispatch(&find_warmest, [&heat[steps % 2], &warmest]);
        encoder.copy_buffer_to_buffer(&warmest, 0, &result, 0, 4);
        queue.submit([encoder.finish()]);

        result
            .map_async(wgpu::MapMode::Read, .., |mapped| mapped.expect("the buffer can be mapped"));
        device.poll(wgpu::PollType::wait_indefinitely())?;
        let warmest = u32::from_le_bytes(result.get_mapped_range(..)?[..].try_into()?);
        println!("{cells} cells: the warmest has {warmest} of 1000");
    }
    Ok(())
}
