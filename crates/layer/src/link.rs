//! The connection to `bench`. Once it is lost, the program goes on as if there were no layer.

use std::io::{self, BufReader, BufWriter, Write};
use std::os::unix::net::UnixStream;
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::SOCKET_VARIABLE;
use crate::protocol::Report;
use crate::wire::Wire;

static LINK: LazyLock<Mutex<Option<UnixStream>>> = LazyLock::new(|| {
    Mutex::new(std::env::var_os(SOCKET_VARIABLE).and_then(|path| UnixStream::connect(path).ok()))
});

/// The connection itself tells `bench` that the program uses Vulkan.
pub fn connect() {
    LazyLock::force(&LINK);
}

fn exchange<T>(report: &Report, read: impl FnOnce(&UnixStream) -> io::Result<T>) -> Option<T> {
    let mut link = LINK.lock().unwrap_or_else(PoisonError::into_inner);
    let stream = link.as_ref()?;
    let send = || {
        let mut writer = BufWriter::new(stream);
        report.put(&mut writer).and_then(|()| writer.flush())
    };
    let answer = send().and_then(|()| read(stream)).ok();
    link.take_if(|_| answer.is_none());
    answer
}

pub fn tell(report: &Report) {
    exchange(report, |_| Ok(()));
}

pub fn ask<T: Wire>(report: &Report) -> Option<T> {
    exchange(report, |stream| T::get(&mut BufReader::new(stream)))
}
