use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::*;

#[test]
fn a_block_gives_each_build_each_device_and_the_same_mean_position() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for (count, is_short) in [(2, false), (5, false), (2, true), (3, true)] {
        let builds: Vec<_> = (0..count).map(ContestantId).collect();
        let visits = Schedule::default().block(&builds, is_short, &mut rng);
        let turns = visits.concat();
        for build in builds {
            assert!(visits.iter().all(|visit| visit.contains(&build)));
            let positions: Vec<_> = (0..turns.len()).filter(|&at| turns[at] == build).collect();
            assert_eq!(2 * positions.iter().sum::<usize>(), positions.len() * (turns.len() - 1));
        }
    }
}

#[test]
fn each_build_leads_once_in_each_cycle_and_chance_decides_when() {
    let (mut rng, mut schedule) = (ChaCha8Rng::seed_from_u64(1), Schedule::default());
    let mut openers = [0; 3];
    for _ in 0..900 {
        let mut leaders =
            [(); 3].map(|()| schedule.block(&[0, 1, 2].map(ContestantId), false, &mut rng)[0][0].0);
        openers[leaders[0] as usize] += 1;
        leaders.sort_unstable();
        assert_eq!(leaders, [0, 1, 2]);
    }
    assert!(openers.iter().all(|count| (250..350).contains(count)), "{openers:?}");
}

#[test]
fn each_alternative_takes_its_turn_at_the_front() {
    let rounds: Vec<Vec<_>> = (0..4).map(|round| rotation(round, 3).collect()).collect();
    assert_eq!(rounds, [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 1, 2]]);
}
