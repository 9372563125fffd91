//! What the record says of an output that passes only because of rounding.

use shader_bench_record::Finding;

use crate::input_set::Origin;

/// Past this share of values that could be nearly anything, an output is not checked.
const MOST_LOOSE: f64 = 0.1;

/// Counts of an output's values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excuse {
    pub(super) output: String,
    pub(super) written: usize,
    /// Those past the default tolerance.
    pub(super) differing: usize,
    /// Those whose allowance would cover nearly any value, if one of them differs.
    pub(super) loose: usize,
    /// Those past their allowance, in a baseline that throws single values as far.
    pub(super) leaping: usize,
    pub(super) untraced: usize,
}

fn on(origin: &Origin) -> String {
    match origin {
        Origin::Further(name) => format!("on the inputs `{name}`, "),
        _ => String::new(),
    }
}

impl Excuse {
    pub fn note(&self, origin: &Origin) -> String {
        let Self { output, written, differing, .. } = self;
        format!(
            "{}{differing} of {written} values of `{output}` differ, by no more than rounding in \
             the baseline can move them",
            on(origin)
        )
    }

    /// Why the output does not count as checked, if it does not. A further set may well be one on
    /// which the shader computes only noise, so that alone leaves nothing open.
    pub fn finding(&self, origin: &Origin) -> Option<Finding> {
        let Self { output, written, differing, loose, leaping, untraced } = self;
        let start = format!("{}{differing} of {written} values of `{output}` differ", on(origin));
        let is_further = matches!(origin, Origin::Further(_));
        let magnified =
            "use inputs that magnify rounding less, or state a `tolerance`, which nothing widens";
        if *loose as f64 > MOST_LOOSE * *written as f64 && !is_further {
            let message = format!(
                "{start}, and rounding in the baseline can change many to nearly anything, so the \
                 check proves nothing"
            );
            Some(Finding::unchecked(message, magnified))
        } else if *leaping > 0 {
            let message = format!(
                "{start}, and the baseline magnifies rounding too much to tell whether {leaping} of \
                 them are right"
            );
            Some(Finding::unchecked(message, magnified))
        } else if *untraced > 0 {
            let message = format!(
                "{start}; rounding in the baseline explains those that were traced, but {untraced} \
                 more would take too long"
            );
            Some(Finding::unchecked(message, "run it at a smaller size, or state a `tolerance`"))
        } else {
            None
        }
    }
}
