//! The one thread that writes. Records that wait together share a commit, and so one `fsync`.

use std::sync::mpsc;
use std::{io, iter, thread};

use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::refusal::Refused;
use crate::entry::Entry;
use crate::store::Stored;
use crate::{Clock, Store, StoreError};

const LARGEST_BATCH: usize = 64;

/// The queue needs no bound of its own, as each entry in it holds its share of memory.
pub struct Writer {
    jobs: mpsc::Sender<Job>,
    /// Declared last, so that the queue has closed by the time it is joined.
    _thread: Joined,
}

/// The database must close before the process exits, or its last records stay in a second file.
struct Joined(Option<thread::JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        let _ = self.0.take().map(thread::JoinHandle::join);
    }
}

enum Job {
    Insert(Box<Insert>),
    DeleteSomeExpired(oneshot::Sender<Result<usize, StoreError>>),
}

struct Insert {
    entry: Entry,
    reply: oneshot::Sender<Result<Stored, Refused>>,
    _memory: OwnedSemaphorePermit,
}

impl Writer {
    /// The thread ends when the writer is dropped.
    pub fn start(store: Store, clock: Clock) -> Result<Self, StoreError> {
        let (jobs, queue) = mpsc::channel();
        let thread = thread::Builder::new().name("writer".to_owned());
        let thread = thread.spawn(move || work(store, &queue, &clock)).map_err(StoreError::Io)?;
        Ok(Self { jobs, _thread: Joined(Some(thread)) })
    }

    /// Returns once the entry is on the disk.
    pub async fn insert(
        &self,
        entry: Entry,
        memory: OwnedSemaphorePermit,
    ) -> Result<Stored, Refused> {
        let job = |reply| Job::Insert(Box::new(Insert { entry, reply, _memory: memory }));
        self.ask(job).await.map_err(Refused::fault)?
    }

    pub async fn delete_expired(&self) -> Result<(), StoreError> {
        let mut total = 0;
        while let deleted @ 1.. = self.ask(Job::DeleteSomeExpired).await?? {
            total += deleted;
        }
        if total > 0 {
            crate::log(format_args!("expired records deleted: {total}"));
        }
        Ok(())
    }

    async fn ask<T>(&self, job: impl FnOnce(oneshot::Sender<T>) -> Job) -> Result<T, StoreError> {
        let (reply, answer) = oneshot::channel();
        // A job that cannot be sent drops its reply, which the next line reports.
        let _ = self.jobs.send(job(reply));
        answer.await.map_err(|_| StoreError::Io(io::Error::other("the writer has stopped")))
    }
}

fn work(mut store: Store, queue: &mpsc::Receiver<Job>, clock: &Clock) {
    while let Ok(first) = queue.recv() {
        let mut batch = Vec::new();
        for job in iter::once(first).chain(queue.try_iter()).take(LARGEST_BATCH) {
            match job {
                Job::Insert(insert) => batch.push(*insert),
                Job::DeleteSomeExpired(reply) => {
                    drop(reply.send(store.delete_some_expired(clock.now())));
                }
            }
        }
        if !batch.is_empty() {
            commit(&mut store, batch, clock.now());
        }
    }
}

fn commit(store: &mut Store, batch: Vec<Insert>, now: u64) {
    match store.insert(batch.iter().map(|insert| &insert.entry), now) {
        Ok(all) => {
            iter::zip(batch, all).for_each(|(request, stored)| drop(request.reply.send(Ok(stored))))
        }
        // One record that does not fit must not cost the others their place.
        Err(StoreError::Full) if batch.len() > 1 => {
            batch.into_iter().for_each(|insert| commit(store, vec![insert], now));
        }
        Err(error) => {
            batch.into_iter().for_each(|request| drop(request.reply.send(Err((&error).into()))))
        }
    }
}
