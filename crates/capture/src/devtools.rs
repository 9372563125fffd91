//! Commands and events of the DevTools protocol.

use std::io::ErrorKind;
use std::net::TcpStream;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tungstenite::WebSocket;
use tungstenite::stream::MaybeTlsStream;

use crate::error::CaptureError;

/// How long [`DevTools::next`] waits.
const POLL: Duration = Duration::from_millis(100);

/// A reply has the `id` of its command, and an event a `method`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Message {
    pub id: Option<u64>,
    pub method: String,
    pub session_id: String,
    #[serde(alias = "result", alias = "error")]
    pub params: Value,
}

pub(crate) struct DevTools {
    socket: WebSocket<MaybeTlsStream<TcpStream>>,
    commands: u64,
}

fn broken(error: impl ToString) -> CaptureError {
    CaptureError::Connection(error.to_string())
}

impl DevTools {
    pub fn connect(address: &str) -> Result<Self, CaptureError> {
        let (socket, _) = tungstenite::connect(address).map_err(broken)?;
        if let MaybeTlsStream::Plain(stream) = socket.get_ref() {
            stream.set_read_timeout(Some(POLL)).map_err(broken)?;
        }
        Ok(Self { socket, commands: 0 })
    }

    /// Gives the id that the reply will have. The empty session is the browser's.
    pub fn send(
        &mut self,
        session: &str,
        method: &str,
        params: Value,
    ) -> Result<u64, CaptureError> {
        self.commands += 1;
        let mut command = json!({ "id": self.commands, "method": method, "params": params });
        if !session.is_empty() {
            command["sessionId"] = session.into();
        }
        self.socket.send(command.to_string().into()).map_err(broken)?;
        Ok(self.commands)
    }

    /// An empty message where none has come, or a page's text has made it unreadable.
    pub fn next(&mut self) -> Result<Message, CaptureError> {
        match self.socket.read() {
            Ok(message) => Ok(serde_json::from_slice(&message.into_data()).unwrap_or_default()),
            Err(tungstenite::Error::Io(error))
                if matches!(
                    error.kind(),
                    ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                ) =>
            {
                Ok(Message::default())
            }
            Err(error) => Err(broken(error)),
        }
    }
}
