//! An executor in a browser's tab.

use std::net::TcpStream;
use std::time::Duration;

use shader_bench_chromium::{Browser, Launch};
use tungstenite::protocol::Role;
use tungstenite::{Error, Message, WebSocket};

use crate::link::{self, Broken, Frame, Link};
use crate::server::Server;

const POLL: Duration = Duration::from_millis(50);

/// Timestamps that are not rounded, and the adapter's full name.
const DEVELOPER_FEATURES: &str = "--enable-webgpu-developer-features";
/// Without a window, Chromium on Linux otherwise leaves the GPU alone. Without a GPU, these break
/// its own software renderer.
const FOR_LINUX: [&str; 3] =
    ["--enable-features=Vulkan", "--use-angle=vulkan", "--disable-vulkan-surface"];

pub struct Tab {
    socket: WebSocket<TcpStream>,
    /// If it is ours.
    _browser: Option<Browser>,
}

fn serve() -> Result<Server, String> {
    Server::start().map_err(|error| format!("cannot serve the page: {error}"))
}

fn has_physical_gpu() -> bool {
    let adapters = shader_bench_wgpu::list_adapters().unwrap_or_default();
    adapters
        .iter()
        .any(|listed| listed.adapter.backend == "vulkan" && listed.adapter.device_type != "cpu")
}

impl Tab {
    /// In the installed Chromium or Chrome.
    pub fn in_chrome(launch: &Launch) -> Result<Self, String> {
        let server = serve()?;
        let needs_flags = cfg!(target_os = "linux") && has_physical_gpu();
        let own = FOR_LINUX.into_iter().filter(|_| needs_flags).chain([DEVELOPER_FEATURES]);
        let flags = own.map(str::to_owned).chain(launch.flags.clone()).collect();
        let address = server.address() + "#unwatched";
        let browser = Browser::at(&Launch { flags, ..launch.clone() }, &address);
        let mut browser = browser.map_err(|error| error.to_string())?;
        loop {
            match server.sockets.recv_timeout(POLL) {
                Ok(stream) => return Ok(Self::on(stream, Some(browser))),
                Err(_) => browser.check().map_err(|error| error.to_string())?,
            }
        }
    }

    /// In whichever browser opens the address, for which this waits.
    pub fn invited(tell: impl FnOnce(String)) -> Result<Self, String> {
        let server = serve()?;
        let port = server.port;
        tell(format!(
            "Open this address in a browser, and keep its tab in front:\n  {}\n\
             For an Android phone, first run: adb reverse tcp:{port} tcp:{port}",
            server.address()
        ));
        let stream = server.sockets.recv().map_err(|_| "the page's server has stopped")?;
        Ok(Self::on(stream, None))
    }

    fn on(stream: TcpStream, browser: Option<Browser>) -> Self {
        Self { socket: WebSocket::from_raw_socket(stream, Role::Server, None), _browser: browser }
    }
}

impl Link for Tab {
    fn exchange(
        &mut self,
        head: &[u8],
        contents: &[&[u8]],
        most_bytes: usize,
    ) -> Result<Frame, Broken> {
        let frame = [&[head], contents].concat().concat();
        self.socket.set_config(|config| {
            config.max_message_size = Some(most_bytes);
            config.max_frame_size = Some(most_bytes);
        });
        self.socket.send(Message::binary(frame)).map_err(|_| Broken::Closed)?;
        loop {
            return match self.socket.read() {
                Ok(Message::Binary(reply)) => {
                    link::read(&mut &reply[..], most_bytes).map_err(|_| Broken::Malformed)
                }
                Ok(Message::Ping(_) | Message::Pong(_)) => continue,

                Ok(Message::Text(_)) | Err(Error::Capacity(_)) => Err(Broken::Malformed),
                Ok(_) | Err(_) => Err(Broken::Closed),
            };
        }
    }
}
