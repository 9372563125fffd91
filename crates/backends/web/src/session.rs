//! Gathers calls, and sends them to the executor when an answer is needed.
//!
//! So a batch is recorded, submitted and timed in one piece there, and no time includes the connection.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use shader_bench_record::RuntimeName;

use crate::link::{self, Broken, Link};

/// Of a reply, besides the bytes that were asked for.
const MAX_JSON_BYTES: usize = 1 << 20;
/// Calls go out early when their bytes pass this.
const MAX_WAITING_BYTES: usize = 64 << 20;
/// Long contents stay with the executor, up to this much, since most are written again and again.
const MAX_KEPT_BYTES: usize = 96 << 20;
const LEAST_KEPT_BYTES: usize = 16 << 10;
const LONGEST_REQUEST: Duration = Duration::from_secs(1 << 20);

/// The executor's number for one of its objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number(u64);

impl Number {
    /// As a receiver, the executor's own commands. As a result, none.
    pub const NONE: Self = Self(0);

    /// The object as an argument.
    pub fn reference(self) -> Value {
        json!({ "$": self.0 })
    }
}

#[derive(Deserialize)]
#[serde(tag = "kind", content = "message", rename_all = "lowercase")]
enum Fault {
    Validation(String),
    /// A device was lost, or ran out of memory.
    Fatal(String),
}

#[derive(Deserialize)]
struct Reply {
    milliseconds: f64,
    fault: Option<Fault>,
    #[serde(default)]
    value: Value,
}

/// What the last call of a request gave.
#[derive(Default)]
pub struct Answer {
    pub value: Value,
    pub bytes: Vec<u8>,
}

pub struct State {
    link: Box<dyn Link>,
    /// A JSON array without its closing bracket, or nothing.
    calls: Vec<u8>,
    bytes: Vec<u8>,
    objects_so_far: u64,
    /// The last to be used comes last.
    kept: VecDeque<(Vec<u8>, Number)>,
    /// The executor's own time since the clock was started.
    pub elapsed: Duration,
    /// The first since it was last taken.
    pub refusal: Option<String>,
    runtime: RuntimeName,
}

pub struct Session(Mutex<State>);

impl std::fmt::Debug for Session {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Session")
    }
}

impl Session {
    pub fn new(link: Box<dyn Link>, runtime: RuntimeName) -> Self {
        Self(Mutex::new(State {
            link,
            calls: Vec::new(),
            bytes: Vec::new(),
            objects_so_far: 0,
            kept: VecDeque::new(),
            elapsed: Duration::ZERO,
            refusal: None,
            runtime,
        }))
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn push(&mut self, result: Number, receiver: Number, method: &str, arguments: &[Value]) {
        let separator = if self.calls.is_empty() { '[' } else { ',' };
        self.calls.extend(format!(r#"{separator}[{},{},"{method}""#, result.0, receiver.0).bytes());
        for argument in arguments {
            self.calls.push(b',');
            serde_json::to_writer(&mut self.calls, argument).expect("memory takes every write");
        }
        self.calls.push(b']');
    }

    pub fn call(&mut self, receiver: Number, method: &str, arguments: &[Value]) {
        self.push(Number::NONE, receiver, method, arguments);
    }

    /// A call whose result is kept.
    pub fn make(&mut self, receiver: Number, method: &str, arguments: &[Value]) -> Number {
        self.objects_so_far += 1;
        let result = Number(self.objects_so_far);
        self.push(result, receiver, method, arguments);
        result
    }

    pub fn command(&mut self, method: &str, arguments: &[Value]) {
        self.call(Number::NONE, method, arguments);
    }

    /// `how` is the executor's command `forget` or `destroy`.
    pub fn release(&mut self, how: &str, object: Number) {
        self.command(how, &[object.0.into()]);
    }

    /// Lends `make_call` an argument that holds these bytes.
    pub fn with_bytes(&mut self, bytes: &[u8], make_call: impl FnOnce(&mut Self, Value)) {
        let known = self.kept.iter().position(|(kept, _)| kept == bytes);
        let known = known.and_then(|position| self.kept.remove(position));
        let number = known.as_ref().map(|(_, number)| *number).unwrap_or_else(|| {
            let place = [self.bytes.len().into(), bytes.len().into()];
            self.bytes.extend_from_slice(bytes);
            self.make(Number::NONE, "bytes", &place)
        });
        make_call(self, number.reference());
        match (LEAST_KEPT_BYTES..=MAX_KEPT_BYTES).contains(&bytes.len()) {
            true => self.kept.push_back(known.unwrap_or_else(|| (bytes.to_vec(), number))),
            false => self.release("forget", number),
        }
        while self.kept.iter().map(|(kept, _)| kept.len()).sum::<usize>() > MAX_KEPT_BYTES
            && let Some((_, oldest)) = self.kept.pop_front()
        {
            self.release("forget", oldest);
        }
        if self.bytes.len() > MAX_WAITING_BYTES {
            self.send(0);
        }
    }

    /// Has all calls made. The last one gives `answer_bytes` bytes. It panics if the executor can do
    /// no more, as wgpu does for a lost device.
    pub fn send(&mut self, answer_bytes: usize) -> Answer {
        self.try_send(answer_bytes).unwrap_or_else(|cause| panic!("{cause}"))
    }

    pub fn try_send(&mut self, answer_bytes: usize) -> Result<Answer, String> {
        if self.calls.is_empty() {
            return Ok(Answer::default());
        }
        let runtime = self.runtime;
        let (reply, bytes) = self.exchange(answer_bytes).map_err(|broken| match broken {
            Broken::Closed if runtime == RuntimeName::Browser => {
                "the browser's tab was hidden or closed".to_owned()
            }
            Broken::Closed => format!("{runtime} crashed"),
            Broken::Malformed => format!("{runtime} sent a reply that makes no sense"),
        })?;
        match reply.fault {
            Some(Fault::Fatal(cause)) => return Err(cause),
            Some(Fault::Validation(cause)) => drop(self.refusal.get_or_insert(cause)),
            None => {}
        }
        Ok(Answer { value: reply.value, bytes })
    }

    fn exchange(&mut self, answer_bytes: usize) -> Result<(Reply, Vec<u8>), Broken> {
        self.calls.push(b']');
        let frame =
            link::framed(&std::mem::take(&mut self.calls), &std::mem::take(&mut self.bytes));
        let frame = self.link.exchange(frame, MAX_JSON_BYTES + answer_bytes)?;
        let (json, bytes) = link::parts(&frame)?;
        let reply: Reply = serde_json::from_slice(json).map_err(|_| Broken::Malformed)?;
        let elapsed = Duration::try_from_secs_f64(reply.milliseconds / 1e3).ok();
        let elapsed = elapsed.filter(|time| *time < LONGEST_REQUEST && bytes.len() == answer_bytes);
        self.elapsed += elapsed.ok_or(Broken::Malformed)?;
        Ok((reply, bytes.to_vec()))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    /// Gives one reply to every request, and hands the requests on.
    struct Parrot(Vec<u8>, mpsc::Sender<Vec<u8>>);

    impl Link for Parrot {
        fn exchange(&mut self, frame: Vec<u8>, _: usize) -> Result<Vec<u8>, Broken> {
            self.1.send(frame).unwrap();
            Ok(self.0.clone())
        }
    }

    fn replying(reply: Vec<u8>) -> (Session, mpsc::Receiver<Vec<u8>>) {
        let (sender, requests) = mpsc::channel();
        (Session::new(Box::new(Parrot(reply, sender)), RuntimeName::Dawn), requests)
    }

    #[test]
    fn a_reply_that_no_executor_sends_ends_the_session() {
        let sound = br#"{"milliseconds":1}"#;
        for reply in [
            Vec::new(),
            vec![255; 8],
            link::framed(b"{", b"1234"),
            link::framed(br#"{"milliseconds":-1}"#, b"1234"),
            link::framed(br#"{"milliseconds":1e300}"#, b"1234"),
            link::framed(sound, b"123"),
            [link::framed(sound, b"1234"), vec![0]].concat(),
        ] {
            let (session, _requests) = replying(reply);
            session.lock().command("read", &[]);
            assert_eq!(
                session.lock().try_send(4).err().unwrap(),
                "dawn sent a reply that makes no sense"
            );
        }
    }

    #[test]
    fn long_contents_cross_once_and_other_contents_are_not_taken_for_them() {
        let (session, requests) = replying(link::framed(br#"{"milliseconds":1}"#, &[]));
        let first = vec![1; LEAST_KEPT_BYTES];
        let second = [&first[1..], &[2]].concat();
        let sent = [&first, &second, &first].map(|bytes| {
            session.lock().with_bytes(bytes, |state, argument| state.command("use", &[argument]));
            session.lock().send(0);
            link::parts(&requests.recv().unwrap()).unwrap().1.to_vec()
        });
        assert_eq!(sent, [first, second, Vec::new()]);
    }
}
