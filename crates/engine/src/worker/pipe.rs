//! A worker's ends of its standard streams.

use std::io::{self, Write};
use std::sync::mpsc;

use serde::de::DeserializeOwned;
use shader_bench_builds::os;

use super::protocol::Event;

/// Dropping a hung queue blocks forever, and so may a driver's own exit handlers.
pub fn leave(code: i32) -> ! {
    os::exit_at_once(code)
}

pub fn send(event: &Event) {
    // The first line break ends anything that a driver has printed.
    let line = format!("\n{}\n", serde_json::to_string(event).unwrap_or_default());
    if io::stdout().write_all(line.as_bytes()).is_err() {
        leave(0);
    }
}

/// From here on a panic is reported, and the process ends with its supervisor.
pub fn orders<T: DeserializeOwned>() -> impl Iterator<Item = T> {
    std::panic::set_hook(Box::new(|panic| {
        send(&Event::Panicked(
            panic.payload_as_str().unwrap_or("a panic without a message").to_owned(),
        ));
        leave(101);
    }));
    let (sender, lines) = mpsc::channel();
    // Standard input closes when the supervisor ends, however it ends.
    std::thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| drop(sender.send(line)));
        leave(0);
    });
    lines.into_iter().map(|line| serde_json::from_str(&line).expect("an order is well formed"))
}
