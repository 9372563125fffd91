//! Every answer that is not a success.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use shader_bench_submission::{Invalid, Refusal};

use crate::{HOUR, StoreError};

#[derive(Debug)]
pub struct Refused {
    pub status: StatusCode,
    reason: String,
    retry_after: Option<u64>,
}

impl Refused {
    pub fn new(status: StatusCode, reason: impl Into<String>) -> Self {
        Self { status, reason: reason.into(), retry_after: None }
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        Self { retry_after: Some(seconds), ..self }
    }

    /// Logs the cause, which is for the operator and not for the client.
    pub fn fault(cause: impl std::fmt::Display) -> Self {
        crate::log(format_args!("error: {cause}"));
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the collector failed; its log says why")
            .retry_after(60)
    }
}

impl From<Invalid> for Refused {
    fn from(invalid: Invalid) -> Self {
        Self::new(StatusCode::BAD_REQUEST, invalid.to_string())
    }
}

impl From<&StoreError> for Refused {
    fn from(error: &StoreError) -> Self {
        let StoreError::Full = error else { return Self::fault(error) };
        crate::log(format_args!("error: {error}; see --max-db-mib"));
        Self::new(StatusCode::INSUFFICIENT_STORAGE, "the collector has no room for this record")
            .retry_after(24 * HOUR)
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let retry_after = self.retry_after.map(|wait| [(header::RETRY_AFTER, wait.to_string())]);
        (self.status, retry_after, Json(Refusal { error: self.reason })).into_response()
    }
}
