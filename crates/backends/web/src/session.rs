//! Gathers calls, and sends them to the executor when an answer is needed.
//!
//! So a batch is recorded, submitted and timed in one piece there, and no time includes the connection.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use shader_bench_record::RuntimeName;

use crate::kept::{Contents, Kept};
use crate::link::{self, Broken, Link};

/// Of a reply, besides the bytes that were asked for.
const MAX_JSON_BYTES: usize = 1 << 20;
/// Calls go out early when their contents pass one of these.
const MAX_WAITING_BYTES: usize = 64 << 20;
const MAX_WAITING_CONTENTS: usize = 4096;
/// Of the contents that both ends hold. A browser may be a phone's.
const KEPT_BYTES: usize = 384 << 20;
const KEPT_BYTES_IN_ANY_BROWSER: usize = 64 << 20;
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
    /// Those of the calls. Each is followed by zeros up to a whole word.
    contents: Vec<Contents>,
    objects_so_far: u64,
    kept: Kept<Number>,
    /// The executor's own time since the clock was started.
    pub elapsed: Duration,
    /// Whether a mapping was asked for since the last request.
    pub is_mapping: bool,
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
            contents: Vec::new(),
            objects_so_far: 0,
            kept: Kept::new(if runtime == RuntimeName::Browser {
                KEPT_BYTES_IN_ANY_BROWSER
            } else {
                KEPT_BYTES
            }),
            elapsed: Duration::ZERO,
            is_mapping: false,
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

    fn keep(&mut self, contents: Contents, number: Number) {
        for forgotten in self.kept.keep(contents, number) {
            self.release("forget", forgotten);
        }
    }

    fn waiting_bytes(&self) -> usize {
        self.contents.iter().map(|contents| contents.len().next_multiple_of(4)).sum()
    }

    /// Gives the executor a copy. Poison and zeros are one word again and again, so only that is sent.
    fn hand_over(&mut self, contents: &Contents) -> Number {
        if let (words @ [first, ..], []) = contents.as_chunks::<4>()
            && words[1..] == words[..words.len() - 1]
        {
            return self.make(
                Number::NONE,
                "repeated",
                &[u32::from_le_bytes(*first).into(), words.len().into()],
            );
        }
        let place = [self.waiting_bytes().into(), contents.len().into()];
        self.contents.push(contents.clone());
        self.make(Number::NONE, "bytes", &place)
    }

    /// Lends `make_call` an argument that holds these bytes.
    pub fn with_bytes(&mut self, bytes: &[u8], make_call: impl FnOnce(&mut Self, Value)) {
        let known = self.kept.of_length(bytes.len()).into_iter().find(|(kept, _)| **kept == bytes);
        let (contents, number) = known.unwrap_or_else(|| {
            let contents = Arc::new(bytes.to_vec());
            let number = self.hand_over(&contents);
            (contents, number)
        });
        make_call(self, number.reference());
        self.keep(contents, number);
        if self.contents.len() > MAX_WAITING_CONTENTS || self.waiting_bytes() > MAX_WAITING_BYTES {
            self.send();
        }
    }

    /// Has all calls made, and gives the contents of a mapping of this length. It panics as
    /// [`Self::send`] does.
    pub fn read(&mut self, mapping: Number, length: usize) -> Contents {
        let known = self.kept.of_length(length);
        let references = known.iter().map(|(_, number)| number.reference()).collect();
        let copy = self.make(Number::NONE, "read", &[mapping.reference(), references]);
        let Answer { value, bytes } =
            self.try_send(length).unwrap_or_else(|cause| panic!("{cause}"));
        let (contents, number) =
            match value.as_u64().and_then(|position| known.get(position as usize)) {
                Some(same) => {
                    self.release("forget", copy);
                    same.clone()
                }
                None if bytes.len() == length => (Arc::new(bytes), copy),
                None => panic!("{}", self.describe(Broken::Malformed)),
            };
        self.keep(contents.clone(), number);
        contents
    }

    fn describe(&self, broken: Broken) -> String {
        let runtime = self.runtime;
        match broken {
            Broken::Closed if runtime == RuntimeName::Browser => {
                "the browser's tab was hidden or closed".to_owned()
            }
            Broken::Closed => format!("{runtime} crashed"),
            Broken::Malformed => format!("{runtime} sent a reply that makes no sense"),
        }
    }

    /// Has all calls made, and gives what the last one answered. It panics if the executor can do no
    /// more, as wgpu does for a lost device.
    pub fn send(&mut self) -> Value {
        self.try_send(0).unwrap_or_else(|cause| panic!("{cause}")).value
    }

    /// The answer may have up to `answer_bytes` bytes.
    pub fn try_send(&mut self, answer_bytes: usize) -> Result<Answer, String> {
        if self.calls.is_empty() {
            return Ok(Answer::default());
        }
        let (reply, bytes) = self.exchange(answer_bytes).map_err(|broken| self.describe(broken))?;
        match reply.fault {
            Some(Fault::Fatal(cause)) => return Err(cause),
            Some(Fault::Validation(cause)) => drop(self.refusal.get_or_insert(cause)),
            None => {}
        }
        Ok(Answer { value: reply.value, bytes })
    }

    fn exchange(&mut self, answer_bytes: usize) -> Result<(Reply, Vec<u8>), Broken> {
        self.is_mapping = false;
        self.calls.push(b']');
        let head = link::head(&std::mem::take(&mut self.calls), self.waiting_bytes());
        let contents = std::mem::take(&mut self.contents);
        let padded = contents.iter().flat_map(|bytes| {
            [&bytes[..], &[0; 3][..bytes.len().next_multiple_of(4) - bytes.len()]]
        });
        let frame =
            self.link.exchange(&head, &Vec::from_iter(padded), MAX_JSON_BYTES + answer_bytes)?;
        let reply: Reply = serde_json::from_slice(&frame.json).map_err(|_| Broken::Malformed)?;
        let elapsed = Duration::try_from_secs_f64(reply.milliseconds / 1e3).ok();
        self.elapsed += elapsed.filter(|time| *time < LONGEST_REQUEST).ok_or(Broken::Malformed)?;
        Ok((reply, frame.bytes))
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::mpsc;

    use super::*;
    use crate::link::Frame;

    /// Gives one reply to every request, and hands on each request's contents.
    struct Parrot(Vec<u8>, mpsc::Sender<Vec<u8>>);

    impl Link for Parrot {
        fn exchange(
            &mut self,
            _: &[u8],
            contents: &[&[u8]],
            most_bytes: usize,
        ) -> Result<Frame, Broken> {
            self.1.send(contents.concat()).unwrap();
            link::read(&mut &self.0[..], most_bytes)
        }
    }

    fn replying(json: &str, bytes: &[u8]) -> (Session, mpsc::Receiver<Vec<u8>>) {
        let (sender, requests) = mpsc::channel();
        let reply = [&link::head(json.as_bytes(), bytes.len()), bytes].concat();
        (Session::new(Box::new(Parrot(reply, sender)), RuntimeName::Dawn), requests)
    }

    #[test]
    fn a_reply_that_no_executor_sends_ends_the_session() {
        let too_long = format!(r#"{{"milliseconds":1{}}}"#, " ".repeat(MAX_JSON_BYTES));
        for (json, bytes) in [
            ("{", "1234"),
            (r#"{"milliseconds":-1}"#, "1234"),
            (r#"{"milliseconds":1e300}"#, "1234"),
            (r#"{"milliseconds":1}"#, "123"),
            (r#"{"milliseconds":1,"value":0}"#, ""),
            (&too_long, "1234"),
        ] {
            let (session, _requests) = replying(json, bytes.as_bytes());
            let panic = catch_unwind(AssertUnwindSafe(|| session.lock().read(Number::NONE, 4)))
                .unwrap_err();
            assert_eq!(
                panic.downcast_ref::<String>().unwrap(),
                "dawn sent a reply that makes no sense"
            );
        }
    }

    #[test]
    fn long_contents_cross_once_and_other_contents_are_not_taken_for_them() {
        let (session, requests) = replying(r#"{"milliseconds":1}"#, &[]);
        let poison = vec![1; 1 << 16];
        let [first, second] = [2, 3].map(|last| [&poison[1..], &[last]].concat());
        let sent = [&poison, &first, &second, &first].map(|bytes| {
            session.lock().with_bytes(bytes, |state, argument| state.command("use", &[argument]));
            session.lock().send();
            requests.recv().unwrap()
        });
        assert_eq!(sent, [Vec::new(), first, second, Vec::new()]);
    }
}
