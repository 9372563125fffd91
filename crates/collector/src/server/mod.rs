//! The HTTP server.

mod address;
mod connections;
mod housekeeping;
mod intake;
mod refusal;
mod routes;
mod state;
mod upload;
mod writer;

use std::sync::Arc;

use tokio::net::TcpListener;

pub use self::address::PublicUrl;
pub use self::state::{Server, Settings};

impl Server {
    /// Serves until `stop` is ready, then gives open requests a few seconds to finish.
    pub async fn serve(self, listener: TcpListener, stop: impl Future<Output = ()>) {
        let server = Arc::new(self);
        tokio::select! {
            () = connections::accept(&server, listener, stop) => {}
            () = housekeeping::forget_senders(&server) => {}
            () = housekeeping::delete_expired(&server) => {}
        }
    }
}
