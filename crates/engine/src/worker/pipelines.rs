//! The side of a process that times the creation of pipelines.

use shader_bench_wgpu::PipelineTimer;
use shader_bench_workload::Plan;

use super::pipe::{leave, orders, send};
use super::protocol::Event;

/// It stays until it is ended, since a driver that lets go disturbs those still measuring.
pub fn serve(adapter: Option<&str>) {
    let orders = orders::<Vec<Plan>>();
    let opened = PipelineTimer::open(adapter).map_err(|error| error.to_string());
    send(&Event::CompilerOpened(
        opened.as_ref().map(|(_, adapter)| adapter.clone()).map_err(Clone::clone),
    ));
    let Ok((timer, _)) = opened else { leave(0) };
    for plan in orders.flatten() {
        let time = timer.time(&plan).map_err(|fault| fault.message);
        send(&Event::Created(time.map(|time| time.as_nanos() as f64)));
    }
    leave(0)
}
