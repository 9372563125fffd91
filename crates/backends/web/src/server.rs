//! Serves the one page, on the loopback interface, and takes its WebSocket.
//!
//! Both are at `/TOKEN`, and nothing else is served.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use tungstenite::handshake::derive_accept_key;

use crate::link::Token;
use crate::script;

const MAX_HEAD_BYTES: usize = 16 << 10;
const MAX_HEADERS: usize = 64;
/// The connections that may be on their way at once. A browser opens some ahead of need.
const MAX_CONNECTIONS: usize = 32;
const HEAD_TIME: Duration = Duration::from_secs(5);

pub struct Server {
    pub port: u16,
    token: Token,
    /// Gives the page's connection, once it speaks WebSocket.
    pub sockets: mpsc::Receiver<TcpStream>,
}

/// What the threads of all connections share.
struct Site {
    token: Token,
    has_socket: AtomicBool,
    sockets: mpsc::Sender<TcpStream>,
}

enum Wish {
    Page,
    /// With the key of the handshake.
    Socket(Vec<u8>),
}

impl Server {
    pub fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = listener.local_addr()?.port();
        let token = Token::random();
        let (sender, sockets) = mpsc::channel();
        let site =
            Arc::new(Site { token: token.clone(), has_socket: false.into(), sockets: sender });
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if Arc::strong_count(&site) <= MAX_CONNECTIONS {
                    let site = site.clone();
                    std::thread::spawn(move || site.serve(stream));
                }
            }
        });
        Ok(Self { port, token, sockets })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}", self.port, self.token.text())
    }
}

/// Reads up to the empty line. A client sends nothing after it until it has had the reply.
fn read_head(stream: &mut TcpStream) -> io::Result<Vec<u8>> {
    let deadline = Instant::now() + HEAD_TIME;
    let mut head = vec![0; MAX_HEAD_BYTES];
    let mut length = 0;
    while !head[..length].windows(4).any(|bytes| bytes == b"\r\n\r\n") {
        // A timeout of zero is an error, which ends a slow request.
        stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        match stream.read(&mut head[length..])? {
            0 => return Err(ErrorKind::InvalidData.into()),
            count => length += count,
        }
    }
    head.truncate(length);
    stream.set_read_timeout(None).map(|()| head)
}

/// The port may be any, since a tunnel's is not ours.
fn is_loopback(host: &str) -> bool {
    let is_port = |text: &str| text.parse::<u16>().is_ok();
    let name =
        host.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].contains(&name)
}

impl Site {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_write_timeout(Some(HEAD_TIME))?;
        let head = read_head(&mut stream)?;
        match self.wish(&head) {
            Err(status) => respond(&mut stream, status, "Content-Type: text/plain\r\n", status),
            Ok(Wish::Page) => {
                let nonce = Token::random();
                respond(&mut stream, "200 OK", &page_headers(&nonce), &script::page(nonce.text()))
            }
            Ok(Wish::Socket(key)) => {
                let reply = format!(
                    "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
                     Sec-WebSocket-Accept: {}\r\n\r\n",
                    derive_accept_key(&key)
                );
                stream.write_all(reply.as_bytes())?;
                stream.set_write_timeout(None)?;
                stream.set_nodelay(true)?;
                self.sockets.send(stream).map_err(io::Error::other)
            }
        }
    }

    /// What a request asks for, or the status with which it is refused.
    fn wish(&self, head: &[u8]) -> Result<Wish, &'static str> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(head).map_err(|_| "400 Bad Request")?;
        let header = |name: &str| {
            let found =
                request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
            found.map(|header| header.value)
        };
        // A site that points its own name at this machine would show that name here.
        let host = header("host").and_then(|host| str::from_utf8(host).ok());
        let host = host.filter(|host| is_loopback(host)).ok_or("403 Forbidden")?;
        let key = header("sec-websocket-key");
        let is_own = match header("origin") {
            Some(origin) => origin == format!("http://{host}").as_bytes(),
            None => key.is_none(),
        };
        if !is_own {
            return Err("403 Forbidden");
        }
        let shown = request.path.and_then(|path| path.strip_prefix('/')).unwrap_or_default();
        match key {
            _ if !self.token.is(shown.as_bytes()) => Err("404 Not Found"),
            _ if request.method != Some("GET") => Err("405 Method Not Allowed"),
            None => Ok(Wish::Page),
            Some(_) if self.has_socket.swap(true, Ordering::SeqCst) => Err("409 Conflict"),
            Some(key) => Ok(Wish::Socket(key.to_vec())),
        }
    }
}

/// An isolated page gets a finer `performance.now`.
fn page_headers(nonce: &Token) -> String {
    let nonce = nonce.text();
    format!(
        "Content-Type: text/html; charset=utf-8\r\n\
         Content-Security-Policy: default-src 'none'; script-src 'nonce-{nonce}'; \
         style-src 'nonce-{nonce}'; img-src data:; frame-ancestors 'none'; \
         connect-src 'self' ws://127.0.0.1:* ws://localhost:*\r\n\
         Cross-Origin-Opener-Policy: same-origin\r\nCross-Origin-Embedder-Policy: require-corp\r\n\
         Referrer-Policy: no-referrer\r\nCache-Control: no-store\r\n"
    )
}

fn respond(stream: &mut TcpStream, status: &str, headers: &str, body: &str) -> io::Result<()> {
    let length = body.len();
    let reply = format!(
        "HTTP/1.1 {status}\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n{body}"
    );
    stream.write_all(reply.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(server: &Server, path: &str, headers: &str) -> String {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, server.port)).unwrap();
        let mut line = [0; 12];
        let _ = stream.write_all(format!("GET {path} HTTP/1.1\r\n{headers}\r\n").as_bytes());
        let read = stream.read_exact(&mut line);
        read.map_or("closed".into(), |()| String::from_utf8_lossy(&line[9..]).into_owned())
    }

    #[test]
    fn only_our_own_page_with_the_token_gets_in_and_only_once() {
        let server = Server::start().unwrap();
        let own = format!("/{}", server.token.text());
        let host = "Host: localhost:8000\r\n";
        let key = "Sec-WebSocket-Key: a2V5\r\n";
        let socket = format!("{host}{key}Origin: http://localhost:8000\r\n");
        for (path, headers, expected) in [
            (&*own, host, "200"),
            ("/", host, "404"),
            (&own[..own.len() - 1], host, "404"),
            (&format!("{own}/../Cargo.toml"), host, "404"),
            ("/Cargo.toml", &socket, "404"),
            (&own, "", "403"),
            (&own, "Host: example.invalid\r\n", "403"),
            (&own, "Host: localhost.example.invalid:80\r\n", "403"),
            (&own, &format!("{host}Origin: http://example.invalid\r\n"), "403"),
            (&own, &format!("{host}{key}Origin: http://localhost:8001\r\n"), "403"),
            (&own, &format!("{host}{key}"), "403"),
            (&own, &format!("{host}Cookie: {}\r\n", "a".repeat(MAX_HEAD_BYTES)), "closed"),
            (&own, &socket, "101"),
            (&own, &socket, "409"),
        ] {
            assert_eq!(status(&server, path, headers), expected, "{path} {headers:.200}");
        }
        assert!(server.sockets.recv().is_ok() && server.sockets.try_recv().is_err());
    }
}
