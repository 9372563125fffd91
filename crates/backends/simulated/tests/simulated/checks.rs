use std::rc::Rc;

use shader_bench_record::Status;
use shader_bench_runner::{Family, Job};
use shader_bench_simulated::{Clock, QUIET, Simulated, copying_case_of_size, run};

use crate::support::{rng, settings};

#[test]
fn a_case_whose_data_was_made_ahead_is_checked_on_its_own_data() {
    let settings = settings(2);
    let job = |cases: &[(u64, usize)]| {
        let case = |&(size, copies)| copying_case_of_size(size, &[1, copies], &settings.profile);
        Job::Family(Family { cases: cases.iter().map(case).collect(), ..Family::default() })
    };
    let jobs = [job(&[(8, 1)]), job(&[(16, 0), (24, 1)]), job(&[(32, 0)]), job(&[(40, 1)])];
    let backend = Rc::new(Simulated::new(Clock::new(QUIET, &mut rng()), |_| 1e4));
    let cases = run(&backend, &jobs, &settings).cases;
    let seen = cases.iter().map(|case| (case.baseline.check.as_ref().unwrap().values, case.status));
    let (ok, wrong) = (Status::Ok, Status::WrongOutput);
    assert_eq!(Vec::from_iter(seen), [(8, ok), (16, wrong), (24, ok), (32, wrong), (40, ok)]);
}
