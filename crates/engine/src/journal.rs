//! Takes finished cases into the record, onto the disk and to the observer.

use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};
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
    /// Of the runtime whose turn it is.
    pub record: Record,
    /// Of the runtimes before it, and of those after it.
    finished: Vec<Record>,
    waiting: VecDeque<Record>,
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
    /// There is one for each runtime.
    pub fn open(
        records: Vec<Record>,
        disk: Option<(&'a mut Store, Images)>,
        observer: &'a mut Observer<'a>,
        start: Instant,
    ) -> Result<Self, StoreError> {
        let mut waiting = VecDeque::from(records);
        let record = waiting.pop_front().expect("a run has a runtime");
        let earlier_ns = record.elapsed_ns;
        let told = HashSet::new();
        let save_at = start;
        let has_news = false;
        let mut journal = Self {
            record,
            finished: Vec::new(),
            waiting,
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

    /// The last runtime stays.
    pub fn go_to_next_runtime(&mut self) {
        let Some(next) = self.waiting.pop_front() else { return };
        self.update();
        self.start = Instant::now();
        self.earlier_ns = next.elapsed_ns;
        self.finished.push(std::mem::replace(&mut self.record, next));
    }

    pub fn tell(&mut self, message: String) {
        if self.told.insert(message.clone()) {
            (self.observer)(Progress::Message(&message));
        }
    }

    pub fn add(&mut self, Finished { mut case, mut details, mut images }: Finished) {
        case.runtime = self.record.runtime.name;
        // The pictures of a further runtime must not replace those of the first.
        let name = match self.finished.is_empty() {
            true => case.id.clone(),
            false => format!("{} on {}", case.id, case.runtime),
        };
        // A corpus may have hundreds of these, and none is the candidate's doing.
        if case.status == Status::NotRunnable {
            (details, images) = Default::default();
        }
        details.into_iter().for_each(|detail| self.tell(detail));
        if let Some((_, folder)) = self.disk.as_mut().filter(|_| !images.is_empty()) {
            let saved = folder.save(&name, &images);
            self.tell(match saved {
                Ok(folder) if case.applications.is_some() => {
                    format!("{name}: both pictures and their errors are in {}", folder.display())
                }
                Ok(folder) => format!(
                    "{name}: the actual, expected and difference images are in {}",
                    folder.display()
                ),
                Err(error) => format!("warning: {error}"),
            });
        }
        let kept = self.exhibits.pictures.values().flatten().chain(&images);
        if !images.is_empty() && kept.map(|(_, png)| png.len()).sum::<usize>() <= MAX_PICTURE_BYTES
        {
            self.exhibits.pictures.insert(name, images);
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

    /// Brings the figures up to date that follow from the cases.
    fn update(&mut self) {
        self.record.elapsed_ns =
            self.earlier_ns.saturating_add(self.start.elapsed().as_nanos() as u64);
        self.record.sort_cases();
        self.record.update_means();
        self.record.findings = self.record.rulings();
    }

    fn whole(&self) -> Cow<'_, Record> {
        if self.finished.is_empty() && self.waiting.is_empty() {
            return Cow::Borrowed(&self.record);
        }
        let mut all = self.finished.iter().chain([&self.record]).chain(&self.waiting).cloned();
        Cow::Owned(all.next().expect("a run has a runtime").with_further_runtimes(all))
    }

    fn save(&mut self) -> Result<(), StoreError> {
        let start = Instant::now();
        self.update();
        let json = self.disk.is_some().then(|| self.whole().to_json());
        self.save_at = start + SAVE_INTERVAL.max(start.elapsed() * PAUSES_FOR_A_SAVE);
        self.disk.as_mut().zip(json).map_or(Ok(()), |((store, _), json)| store.write(&json))?;
        self.has_news = false;
        Ok(())
    }

    /// The record, and whether all of it is on the disk.
    pub fn close(mut self, is_complete: bool) -> (Record, Result<(), StoreError>) {
        if is_complete {
            let all = self.finished.iter_mut().chain([&mut self.record]);
            all.for_each(|record| record.status = RunStatus::Complete);
        }
        let saved = self.save();
        (self.whole().into_owned(), saved)
    }
}
