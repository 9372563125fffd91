//! Chooses the few problems that are run on the adapter, besides the timed one.

use std::collections::HashSet;
use std::rc::Rc;

use super::catch::Catch;
use super::hunt::Hunt;
use super::pair::Pair;
use super::trial::Trial;
use super::unsteady::Unsteady;

/// Each costs a compilation and a few calls.
const MAX_FOR_THE_BASELINE: usize = 4;
/// A problem must add features of this weight, and of this share of the best problem's.
const LEAST_GAIN: u32 = 8;
const LEAST_SHARE: f64 = 0.02;

/// The problems that add most to what `timed` covers, by the greedy method for set cover.
pub(super) fn for_the_baseline(
    kept: &[Rc<Trial>],
    timed: &[Rc<Trial>],
    best: &Trial,
) -> Vec<Rc<Trial>> {
    let mut covered: HashSet<_> =
        timed.iter().flat_map(|trial| trial.features.keys().copied()).collect();
    let least = LEAST_GAIN.max((LEAST_SHARE * f64::from(best.coverage())) as u32);
    let mut chosen = Vec::new();
    while chosen.len() < MAX_FOR_THE_BASELINE {
        let gain = |trial: &Trial| -> u32 {
            trial
                .features
                .iter()
                .filter(|(key, _)| !covered.contains(*key))
                .map(|(_, weight)| weight)
                .sum()
        };
        let sound = kept.iter().filter(|trial| trial.blemishes.is_subset(&best.blemishes));
        let next = sound.max_by_key(|trial| (gain(trial), trial.score as u64));
        let Some(next) = next.filter(|trial| gain(trial) >= least) else { break };
        covered.extend(next.features.keys());
        chosen.push(next.clone());
    }
    chosen
}

impl Hunt<'_, '_> {
    /// The first `chosen` pairs are run already. `effort` is the budget for planting faults.
    pub fn catch(&mut self, chosen: usize, effort: u64, unsteady: &Unsteady) -> Catch {
        let mut catch = Catch { run: self.pairs[..chosen].to_vec(), ..Catch::default() };
        let widest = self.pairs.iter().rev().max_by(|a, b| a.gap.total_cmp(&b.gap));
        if let Some(pair) = widest.filter(|pair| pair.gap > 0.0) {
            catch.add(pair, "the interpreter saw the builds differ");
        }
        loop {
            let reached: HashSet<_> =
                catch.run.iter().flat_map(|pair| pair.reached.iter().copied()).collect();
            let gain =
                |pair: &Pair| pair.reached.iter().filter(|site| !reached.contains(site)).count();
            let next = self.pairs.iter().max_by_key(|pair| (gain(pair), pair.trial.score as u64));
            let before = catch.run.len();
            next.filter(|pair| gain(pair) > 0)
                .map(|pair| catch.add(pair, "it reaches changed lines"));
            if catch.run.len() == before {
                break;
            }
        }
        if !self.is_decided() {
            self.explorer.allow(effort);
            let hidden = self.hidden_lines(&mut catch);
            catch.findings.extend(hidden);
        }
        catch.findings.extend(self.difference(unsteady));
        catch
    }
}
