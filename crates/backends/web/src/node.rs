//! An executor in a Node process of our own.
//!
//! Frames cross a socket on the loopback interface, since Dawn and drivers print to the standard streams.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use shader_bench_os::ProcessTree;

use crate::link::{self, Broken, Frame, Link, Token};
use crate::script;

const POLL: Duration = Duration::from_millis(2);
/// Node sends its token as soon as it has connected.
const TOKEN_TIME: Duration = Duration::from_secs(5);

pub struct Node {
    stream: BufReader<TcpStream>,
    _tree: ProcessTree,
}

impl Node {
    pub fn start() -> Result<Self, String> {
        Self::try_start().map_err(|error| match error.kind() {
            ErrorKind::NotFound => "--on dawn needs `node`, which was not found\n  \
                install Node.js 20 or later, and then run `npm install webgpu`"
                .to_owned(),
            _ => format!("cannot start Dawn in Node: {error}"),
        })
    }

    fn try_start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let token = Token::random();
        let mut command = Command::new("node");
        command.args(["--input-type=module", "-"]);
        command.env("BENCH_PORT", listener.local_addr()?.port().to_string());
        command.env("BENCH_TOKEN", token.text());
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let (mut child, tree) = ProcessTree::spawn(&mut command)?;
        child.stdin.take().expect("it is piped").write_all(script::for_node().as_bytes())?;
        Ok(Self { stream: BufReader::new(accept(&listener, &token, &mut child)?), _tree: tree })
    }
}

/// The first connection that shows the token.
fn accept(listener: &TcpListener, token: &Token, child: &mut Child) -> io::Result<TcpStream> {
    listener.set_nonblocking(true)?;
    loop {
        if let Some(status) = child.try_wait()? {
            let cause =
                format!("node ended by itself ({status})\n  it must be Node.js 20 or later");
            return Err(io::Error::other(cause));
        }
        let Ok((mut stream, _)) = listener.accept() else {
            std::thread::sleep(POLL);
            continue;
        };
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(TOKEN_TIME))?;
        let mut shown = vec![0; token.text().len()];
        if stream.read_exact(&mut shown).is_ok() && token.is(&shown) {
            stream.set_read_timeout(None)?;
            stream.set_nodelay(true)?;
            return Ok(stream);
        }
    }
}

impl Link for Node {
    fn exchange(
        &mut self,
        head: &[u8],
        contents: &[&[u8]],
        most_bytes: usize,
    ) -> Result<Frame, Broken> {
        let mut parts = [head].into_iter().chain(contents.iter().copied());
        parts
            .try_for_each(|part| self.stream.get_mut().write_all(part))
            .map_err(|_| Broken::Closed)?;
        link::read(&mut self.stream, most_bytes)
    }
}
