//! `POST /records`, with the cheapest checks first.

use std::net::IpAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::{Extension, Json};
use shader_bench_submission::{Invalid, Receipt, Submission};

use super::Server;
use super::refusal::Refused;
use super::upload::{self, Upload};
use crate::entry::Entry;
use crate::limiter::Denied;
use crate::sender::sender;
use crate::{DAY, RETENTION_DAYS, date};

/// The other end of the connection. It has no `Debug`, so that it cannot slip into a log.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

pub async fn take(
    State(server): State<Arc<Server>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
    mut body: Body,
) -> Result<(StatusCode, Json<Receipt>), Refused> {
    let admitted =
        admit(&server, peer, &headers).and_then(|()| upload::check(&server, &headers, &body));
    if let Err(refused) = admitted {
        if !upload::awaits_consent(&headers) {
            upload::discard(body);
        }
        return Err(refused);
    }
    let Upload { bytes, memory } =
        upload::read(&server, &mut body).await.inspect_err(|_| upload::discard(body))?;

    let core = server.cores.clone().acquire_owned().await.map_err(Refused::fault)?;
    // The permits go with the work, which outlives this request if the client hangs up.
    let work = tokio::task::spawn_blocking(move || {
        let _core = core;
        let submission = Submission::from_json(&bytes)?;
        drop(bytes);
        Ok::<_, Invalid>((Entry::of(submission), memory))
    });
    let (entry, memory) = work.await.map_err(Refused::fault)??;

    let (id, cases) = (entry.id.clone(), entry.cases.len());
    let stored = server.writer.insert(entry, memory).await?;
    let expires_on = date(stored.received_at + RETENTION_DAYS * DAY);
    let status = if stored.duplicate { StatusCode::OK } else { StatusCode::CREATED };
    Ok((status, Json(Receipt { id, duplicate: stored.duplicate, cases, expires_on })))
}

fn admit(server: &Server, Peer(peer): Peer, headers: &HeaderMap) -> Result<(), Refused> {
    let settings = &server.settings;
    let address = sender(peer, headers, &settings.trusted_proxies);
    // The time is read under the lock, or a request from the past hour could reset the new one.
    let mut limiter = server.limiter();
    limiter.admit(address, settings.clock.now()).map_err(|denied| match denied {
        Denied::Limited(seconds) => {
            let limit = settings.hourly_limit;
            let reason = format!("the hourly limit of {limit} for one address is reached");
            Refused::new(StatusCode::TOO_MANY_REQUESTS, reason).retry_after(seconds)
        }
        Denied::NoKey(cause) => Refused::fault(format!("no random key: {cause}")),
    })
}
