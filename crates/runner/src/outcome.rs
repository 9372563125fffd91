//! A case's status, from what went wrong and in which build. Nothing else decides one.

use shader_bench_record::{self as record, Finding, Standing, Status, Unrunnable};
use shader_bench_workload::{BuildId, Cause, NoVerdict};

use crate::job::{Finished, Settings};

fn own_status(cause: Cause) -> Status {
    match cause {
        Cause::WrongOutput => Status::WrongOutput,
        Cause::NotOnRuntime | Cause::Disputed | Cause::Withheld => Status::Unsupported,
        Cause::Skipped => Status::Skipped,
        Cause::TimedOut => Status::TimedOut,
        Cause::Missing
        | Cause::PastLimit
        | Cause::ShortOfMemory
        | Cause::NotDeterministic
        | Cause::ProvesNothing
        | Cause::Crashed
        | Cause::Failed => Status::Failed,
    }
}

/// `is_vouched_for` says that the candidate matched a reference other than the baseline.
fn status(baseline: Option<Cause>, candidate: Option<Cause>, is_vouched_for: bool) -> Status {
    match (baseline, candidate) {
        (Some(Cause::PastLimit | Cause::Missing), Some(Cause::PastLimit)) => Status::Unsupported,
        (Some(Cause::NotOnRuntime), None | Some(Cause::PastLimit)) => Status::Unsupported,
        (_, Some(cause)) => own_status(cause),
        (Some(Cause::Missing), None) => Status::New,
        (Some(_), None) if is_vouched_for => Status::Fixed,
        (Some(cause), None) => own_status(cause),
        (None, None) => Status::Failed,
    }
}

/// Why a guess cannot run in the baseline, unless the candidate fails in a way of its own, or may
/// be the cause.
fn unrunnable([baseline, candidate]: [Option<&NoVerdict>; 2]) -> Option<Unrunnable> {
    let fault = baseline.filter(|fault| candidate.is_none_or(|own| own.cause == fault.cause))?;
    match fault.cause {
        Cause::ProvesNothing => Some(Unrunnable::ProvesNothing),
        _ if fault.build != Some(BuildId::BASELINE) => None,
        Cause::Missing | Cause::ShortOfMemory | Cause::Skipped => None,
        Cause::PastLimit | Cause::NotOnRuntime | Cause::Disputed => Some(Unrunnable::Unsupported),
        Cause::WrongOutput | Cause::NotDeterministic => Some(Unrunnable::NotDeterministic),
        Cause::TimedOut | Cause::Withheld => Some(Unrunnable::TimedOut),
        Cause::Failed | Cause::Crashed => Some(Unrunnable::Failed),
    }
}

/// For a candidate that is not blamed, and yet has not passed.
fn left_open(cause: Cause) -> Option<Finding> {
    match cause {
        Cause::Disputed => Some(Finding::unchecked(
            "the builds differ on this adapter, but the change need not be the cause",
            "run it on another adapter, or on inputs for which the baseline is defined",
        )),
        Cause::Withheld => Some(Finding::unchecked(
            "it loops far longer than the baseline on the guessed inputs, and might hang a GPU",
            "see that its loops end; if they do, write a workload with `bench init`",
        )),
        _ => None,
    }
}

/// An entry without a verdict. `faults` are the baseline's and the candidate's; a fault of no build,
/// or of one build alone, stands for both.
pub fn without_verdict(
    mut case: record::Case,
    faults: [Option<&NoVerdict>; 2],
    is_vouched_for: bool,
    settings: &Settings,
) -> Finished {
    let labels = &settings.labels;
    let [baseline, candidate] = faults;
    // A corpus goes on whatever is wrong with a baseline. A lone shader is only not blamed for its guess.
    let [old, new] = faults.map(|fault| fault.map(|fault| fault.cause));
    let is_of_the_guess =
        |cause: Unrunnable| cause.is_of_the_guess() || old == Some(Cause::Crashed);
    case.not_runnable = unrunnable(faults)
        .filter(|&cause| case.shader.is_some() || (settings.is_guessed && is_of_the_guess(cause)));
    case.status = match case.not_runnable {
        Some(_) => Status::NotRunnable,
        None if case.shader.is_some() && new == Some(Cause::Missing) => Status::Removed,
        None => status(old, new, is_vouched_for),
    };
    let mut faults: Vec<_> = [candidate, baseline].into_iter().flatten().collect();
    faults.dedup();
    case.short_of_memory = faults.iter().any(|fault| fault.cause == Cause::ShortOfMemory);

    let label = |fault: &NoVerdict| fault.build.map(|build| &labels[build]);
    // A message about a file already begins with its build.
    let labelled = |fault: &NoVerdict, text: &str| match label(fault) {
        Some(label) if !text.starts_with(&format!("{label}/")) => format!("{label}: {text}"),
        _ => text.to_owned(),
    };
    let messages = match faults[..] {
        [first, second] if first.message == second.message => {
            vec![format!("both builds: {}", first.message)]
        }
        _ => faults.iter().map(|fault| labelled(fault, &fault.message)).collect(),
    };
    case.message = Some(messages.join("\n"));
    case.findings.extend(new.and_then(left_open));
    if case.standing == Some(Standing::Superseded) && case.status.is_fault() {
        case.status = Status::Skipped;
        case.findings.push(Finding::unchecked(
            format!(
                "it passes only as its workload was edited; by the baseline's, {}",
                messages[0]
            ),
            "review the edit of the workload together with the shader's",
        ));
    }
    let images = faults.iter().flat_map(|fault| {
        let side = match fault.build {
            Some(BuildId::BASELINE) if labels.count() > 1 => "baseline-",
            Some(_) => "candidate-",
            None => "",
        };
        fault.images.iter().map(move |(name, bytes)| (format!("{side}{name}"), bytes.clone()))
    });
    let details = faults.iter().filter_map(|fault| fault.detail.clone()).collect();
    Finished { case, details, images: images.collect() }
}

/// Where the adapter cut a loop short, other values do not show that a kernel is wrong.
pub(crate) fn excuse_cut_loop(case: &mut record::Case, cut: Finding) {
    if case.status == Status::WrongOutput {
        case.status = Status::Unsupported;
        case.message = Some(cut.message);
    }
}

/// Where an application's own shaders give another result in each call, no build can be blamed.
pub(crate) fn excuse_varying_capture(case: &mut record::Case) {
    case.status = Status::Unsupported;
    case.findings.push(Finding::unchecked(
        "the application's own shaders give another result in each call",
        "set `unordered` or `unchecked` on the output, in the workload",
    ));
}
