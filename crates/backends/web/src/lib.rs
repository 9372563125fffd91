//! Runs plans on WebGPU: in Chrome, in Dawn's build for Node, or in any browser that opens a page.
//!
//! One script makes the WebGPU calls there. Here they are recorded by a wgpu device of our own, on
//! which the [`WgpuBackend`] works as it does on any other.

mod api;
mod kept;
mod link;
mod node;
mod script;
mod server;
mod session;
mod tab;

use std::sync::Arc;
use std::time::Duration;

pub use shader_bench_chromium::Launch;
use shader_bench_record::{Runtime, RuntimeName};
use shader_bench_runner::Machine;
use shader_bench_wgpu::{Isolation, Remote, WgpuBackend};

use crate::api::Adapter;
use crate::link::Link;
use crate::node::Node;
use crate::session::Session;
use crate::tab::Tab;

/// Where the script runs.
pub enum Host<'a> {
    Chrome(&'a Launch),
    Dawn,
    /// Whichever opens the address. The function tells it to the user.
    Browser(fn(String)),
}

/// The executor, as far as it is more than two devices.
pub struct Page {
    session: Arc<Session>,
    runtime: Runtime,
    isolation: Isolation,
}

/// Opens two devices on the best adapter whose name contains `adapter`. Once they are open, the loss
/// of one is a panic, so this belongs in a worker process.
pub fn open(
    host: Host<'_>,
    adapter: Option<&str>,
) -> Result<(WgpuBackend, Machine, Arc<Page>), String> {
    let (name, link): (_, Box<dyn Link>) = match host {
        Host::Chrome(launch) => (RuntimeName::Chrome, Box::new(Tab::in_chrome(launch)?)),
        Host::Dawn => (RuntimeName::Dawn, Box::new(Node::start()?)),
        Host::Browser(tell) => (RuntimeName::Browser, Box::new(Tab::invited(tell)?)),
    };
    let session = Arc::new(Session::new(link, name));
    let adapter = Adapter::find(&session, adapter);
    let adapter = adapter.map_err(|cause| format!("--on {name}: {cause}"))?;

    // Dawn takes Vulkan on Linux. Under the other APIs, a barrier does not wait for unrelated work.
    let is_vulkan =
        adapter.api() == "vulkan" || (name == RuntimeName::Dawn && cfg!(target_os = "linux"));
    let isolation = if is_vulkan { Isolation::ByBarrier } else { Isolation::ByWaiting };
    let runtime = Runtime { name, version: Some(adapter.version()) };
    let page = Arc::new(Page { session, runtime, isolation });
    let opened = WgpuBackend::open_remote(&wgpu::Adapter::from_custom(adapter), page.clone());
    let (backend, machine) = opened.map_err(|error| format!("--on {name}: {error}"))?;
    Ok((backend, machine, page))
}

impl Page {
    /// Shows a line with the next calls.
    pub fn show_progress(&self, status: &str) {
        self.session.lock().command("show", &[status.into(), "".into()]);
    }

    /// Shows the end of the run at once, unless the page has gone.
    pub fn show_summary(&self, headline: &str, summary: &str) {
        let mut session = self.session.lock();
        session.command("show", &[headline.into(), summary.into()]);
        let _ = session.try_send(0);
    }
}

impl Remote for Page {
    fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    fn isolation(&self) -> Isolation {
        self.isolation
    }

    fn start_clock(&self) {
        let mut session = self.session.lock();
        session.command("startClock", &[]);
        session.elapsed = Duration::ZERO;
    }

    fn elapsed(&self) -> Duration {
        let mut session = self.session.lock();
        session.send();
        session.elapsed
    }
}
