//! Takes finished cases into the record, onto the disk and to the observer.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use shader_bench_record::{Exhibits, Race, Record, RunStatus, Status};
use shader_bench_runner::Finished;

use crate::images::Images;
use crate::progress::{Observer, Progress};
use crate::store::{Store, StoreError};

/// The record on disk is at most this far behind, plus the time to write it.
const SAVE_INTERVAL: Duration = Duration::from_millis(500);
/// A large record is written less often: after a pause of this many times what that took.
const PAUSES_FOR_A_SAVE: u32 = 40;

/// The pictures that are kept for a page.
const MAX_PICTURE_BYTES: usize = 16 << 20;

pub struct Journal<'a> {
    pub record: Record,
    pub exhibits: Exhibits,
    pub observer: &'a mut Observer<'a>,
    disk: Option<(&'a mut Store, Images)>,
    start: Instant,
    /// What earlier runs of a resumed record took.
    earlier_ns: u64,
    save_at: Instant,
    has_news: bool,
    /// A compiler's message is shown once, however many cases it stops.
    told: HashSet<String>,
}

impl<'a> Journal<'a> {
    /// Writes the record at once, so that a file that cannot be written is found before measuring.
    pub fn open(
        record: Record,
        disk: Option<(&'a mut Store, Images)>,
        observer: &'a mut Observer<'a>,
        start: Instant,
    ) -> Result<Self, StoreError> {
        let (earlier_ns, told) = (record.elapsed_ns, HashSet::new());
        let (save_at, has_news) = (start, false);
        let mut journal = Self {
            record,
            exhibits: Exhibits::default(),
            observer,
            disk,
            start,
            earlier_ns,
            save_at,
            has_news,
            told,
        };
        journal.save()?;
        Ok(journal)
    }

    pub fn tell(&mut self, message: String) {
        if self.told.insert(message.clone()) {
            (self.observer)(Progress::Message(&message));
        }
    }

    pub fn add(&mut self, Finished { case, mut details, mut images }: Finished) {
        // A corpus may have hundreds of these, and none is the candidate's doing.
        if case.status == Status::NotRunnable {
            (details, images) = Default::default();
        }
        details.into_iter().for_each(|detail| self.tell(detail));
        if let Some((_, folder)) = self.disk.as_mut().filter(|_| !images.is_empty()) {
            let saved = folder.save(&case.id, &images);
            self.tell(match saved {
                Ok(folder) => format!(
                    "{}: the actual, expected and difference images are in {}",
                    case.id,
                    folder.display()
                ),
                Err(error) => format!("warning: {error}"),
            });
        }
        let kept = self.exhibits.pictures.values().flatten().chain(&images);
        if !images.is_empty() && kept.map(|(_, png)| png.len()).sum::<usize>() <= MAX_PICTURE_BYTES
        {
            self.exhibits.pictures.insert(case.id.clone(), images);
        }
        (self.observer)(Progress::Finished(&case));
        self.record.cases.push(case);
        self.has_news = true;
    }

    pub fn add_race(&mut self, race: Race) {
        self.record.races.push(race);
        self.has_news = true;
    }

    pub fn save_if_due(&mut self) {
        if self.has_news && Instant::now() >= self.save_at {
            self.save_now();
        }
    }

    /// A failure does not stop the run: the results can still be printed, and space may come back.
    pub fn save_now(&mut self) {
        if let Err(error) = self.save() {
            self.tell(format!("warning: {error}"));
        }
    }

    fn save(&mut self) -> Result<(), StoreError> {
        let start = Instant::now();
        self.record.elapsed_ns =
            self.earlier_ns.saturating_add(self.start.elapsed().as_nanos() as u64);
        self.record.sort_cases();
        self.record.update_means();
        self.record.findings = self.record.rulings();
        let json = self.disk.is_some().then(|| self.record.to_json());
        self.save_at = start + SAVE_INTERVAL.max(start.elapsed() * PAUSES_FOR_A_SAVE);
        self.disk.as_mut().zip(json).map_or(Ok(()), |((store, _), json)| store.write(&json))?;
        self.has_news = false;
        Ok(())
    }

    /// The record, and whether all of it is on the disk.
    pub fn close(mut self, is_complete: bool) -> (Record, Result<(), StoreError>) {
        if is_complete {
            self.record.status = RunStatus::Complete;
        }
        let saved = self.save();
        (self.record, saved)
    }
}
