//! Captures the builds that are pages, all at one frame.

use std::path::{Path, PathBuf};
use std::time::Duration;

use shader_bench_builds::{BuildError, Origin};
use shader_bench_capture::{CaptureError, Clock, Folder, Recording, Request, record};
use shader_bench_workload::Manifest;

use crate::error::Error;
use crate::options::Options;
use crate::progress::{Cancellation, Observer, Progress};

fn request(url: &str, frame: Option<u32>, options: &Options) -> Request {
    Request {
        url: url.to_owned(),
        frame,
        passes: Vec::new(),
        limit_mib: 1024,
        window: options.window.unwrap_or([800, 600]),
        timeout: options.timeout.unwrap_or(Duration::from_secs(60)),
        browser: options.browser.clone(),
        browser_flags: options.browser_flags.clone(),
        is_shown: false,
        clock: Clock::Fixed,
    }
}

/// Gives the number of the frame that was taken.
fn write(request: &Request, folder: &Path, cancellation: &Cancellation) -> Result<u32, Error> {
    let written = || -> Result<u32, CaptureError> {
        let recording = Recording::parse(&record(request, cancellation.flag())?)?;
        Ok(Folder::new(folder)?.write(&recording)?.frame)
    };
    let frame = written();
    cancellation.check()?;
    frame.map_err(|error| Error::Capture(format!("cannot capture {}: {error}", request.url)))
}

/// Writes each page to its build's folder. Two versions may settle at different frames, and would
/// then show different moments of an animation. So the earlier one is captured again.
pub fn capture(
    options: &Options,
    folders: &[PathBuf],
    cancellation: &Cancellation,
    observer: &mut Observer<'_>,
) -> Result<(), Error> {
    let mut pages = Vec::new();
    let mut stored_frame = None;
    for (spec, folder) in options.builds.iter().zip(folders) {
        match &spec.origin {
            Origin::Url(url) => pages.push((url, folder)),
            _ => {
                stored_frame =
                    stored_frame.or(Manifest::read(folder).ok().and_then(|own| own.frame))
            }
        }
    }
    let mut take = |url: &str, folder: &Path, frame| {
        observer(Progress::Capturing(url));
        write(&request(url, frame, options), folder, cancellation)
    };
    let frames =
        pages.iter().map(|(url, folder)| take(url, folder, options.frame.or(stored_frame)));
    let frames = frames.collect::<Result<Vec<_>, _>>()?;
    let latest = frames.iter().copied().max();
    for ((url, folder), frame) in pages.into_iter().zip(frames) {
        if Some(frame) != latest {
            std::fs::remove_dir_all(folder).map_err(BuildError::Scratch)?;
            take(url, folder, latest)?;
        }
    }
    Ok(())
}
