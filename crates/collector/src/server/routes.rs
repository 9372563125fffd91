//! The three addresses. None of them gives a raw submission.

use std::sync::Arc;

use askama::Template;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};

use super::refusal::Refused;
use super::{PublicUrl, Server, intake};
use crate::RETENTION_DAYS;
use crate::aggregate::{Aggregates, View};
use crate::page::{Missing, Page};

const GUIDE: &str = "a collector serves GET /, GET /aggregates.json and POST /records";

type Asked = Result<Query<View>, QueryRejection>;

pub fn router(server: Arc<Server>) -> Router {
    Router::new()
        .route("/", get(page))
        .route("/aggregates.json", get(json))
        .route("/records", post(intake::take))
        .fallback(elsewhere)
        .method_not_allowed_fallback(async || Refused::new(StatusCode::METHOD_NOT_ALLOWED, GUIDE))
        .layer(middleware::map_response(protect))
        .with_state(server)
}

async fn page(State(server): State<Arc<Server>>, headers: HeaderMap, asked: Asked) -> Response {
    let address = server.settings.public_url.clone().or_else(|| PublicUrl::of_request(&headers));
    let shown = show(&server, asked, |all, view| {
        html(&Page { all, alone: view.comparison.is_some(), address })
    });
    match shown.await {
        Err(refused) if refused.status.is_client_error() => {
            let reason = format!(
                "No such comparison or page is here. The link may be incomplete, or its records \
                 may have expired: they are kept for {RETENTION_DAYS} days."
            );
            (refused.status, html(&Missing { reason: &reason, root: "./".to_owned() }))
                .into_response()
        }
        other => other.into_response(),
    }
}

async fn elsewhere(method: Method, uri: Uri) -> Response {
    if method != Method::GET {
        return Refused::new(StatusCode::NOT_FOUND, GUIDE).into_response();
    }
    let root = format!("./{}", "../".repeat(uri.path().matches('/').skip(1).count()));
    let missing = Missing { reason: "This collector has no such page.", root };
    (StatusCode::NOT_FOUND, html(&missing)).into_response()
}

fn html(page: &impl Template) -> Response {
    page.render().map(Html).map_err(Refused::fault).into_response()
}

async fn json(State(server): State<Arc<Server>>, asked: Asked) -> Result<Response, Refused> {
    show(&server, asked, |all, _| Json(all).into_response()).await
}

async fn show(
    server: &Server,
    asked: Asked,
    format: impl FnOnce(&Aggregates, &View) -> Response + Send + 'static,
) -> Result<Response, Refused> {
    let Query(view) =
        asked.map_err(|cause| Refused::new(StatusCode::BAD_REQUEST, cause.body_text()))?;
    let mut store = server.reader.clone().lock_owned().await;
    let now = server.settings.clock.now();
    let work = tokio::task::spawn_blocking(move || {
        let found = store.snapshot(now).and_then(|snapshot| Aggregates::of(&snapshot, &view));
        let absent = "no such comparison or page; its records may have expired";
        let all = found.map_err(Refused::fault)?;
        Ok(format(&all.ok_or_else(|| Refused::new(StatusCode::NOT_FOUND, absent))?, &view))
    });
    work.await.map_err(Refused::fault)?
}

async fn protect(mut response: Response) -> Response {
    let policy =
        "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
    let headers = [
        // No script could run even if some text escaped the template.
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // A cache would go on serving a record after it has expired.
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in headers {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
