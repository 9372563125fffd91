//! Accepts connections, with a bound on their number and their length.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::intake::Peer;
use super::{Server, routes};

/// Below the usual limit of 1,024 open files.
const MAX_CONNECTIONS: usize = 512;
const LONGEST_CONNECTION: Duration = Duration::from_secs(600);
const GRACE_AT_STOP: Duration = Duration::from_secs(5);

pub async fn accept(server: &Arc<Server>, listener: TcpListener, stop: impl Future<Output = ()>) {
    let router = routes::router(server.clone());
    let stall = server.settings.stall_timeout;
    let mut open = JoinSet::new();
    let mut stop = pin!(stop);
    loop {
        tokio::select! {
            () = &mut stop => break,
            Some(_) = open.join_next() => {}
            accepted = listener.accept(), if open.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, peer)) => {
                    open.spawn(answer(stream, Peer(peer.ip()), router.clone(), stall));
                }
                Err(error) => {
                    crate::log(format_args!("could not accept a connection: {error}"));
                    // Running out of descriptors would otherwise make this a busy loop.
                    sleep(Duration::from_millis(200)).await;
                }
            },
        }
    }
    drop(listener);
    let _ = timeout(GRACE_AT_STOP, async { while open.join_next().await.is_some() {} }).await;
}

async fn answer(stream: TcpStream, peer: Peer, router: Router, stall: Duration) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: hyper::Request<Incoming>| {
        request.extensions_mut().insert(peer);
        router.call(request)
    });
    // With one request a connection, one deadline covers slow senders and slow readers alike.
    let connection = http1::Builder::new()
        .keep_alive(false)
        .timer(TokioTimer::new())
        .header_read_timeout(stall)
        .serve_connection(TokioIo::new(stream), service);
    // A broken connection is the client's to report.
    let _ = timeout(LONGEST_CONNECTION, connection).await;
}
