//! Sorts the cases of a family by the output that they give.

use shader_bench_check::{Answer, Checker, Host};
use shader_bench_record::Agreement;
use shader_bench_shader::sha256;

/// The most outputs that are kept. A case that gives none of them agrees with nothing.
const MOST_ANSWERS: usize = 16;

struct Known {
    id: String,
    shape: String,
    answer: Answer,
    is_trusted: bool,
}

pub(crate) struct Peers {
    compares_input_shapes: bool,
    known: Vec<Known>,
}

impl Peers {
    pub fn new(compares_input_shapes: bool) -> Self {
        Self { compares_input_shapes, known: Vec::new() }
    }

    fn shape(&self, checker: &Checker) -> String {
        sha256([checker.problem_shape(self.compares_input_shapes)])[..12].to_owned()
    }

    /// Keeps a case's output for others to be held against, unless it is one that is known.
    pub fn meet(
        &mut self,
        id: &str,
        is_trusted: bool,
        checker: &mut Checker,
        host: &mut dyn Host,
    ) -> Agreement {
        let shape = self.shape(checker);
        let mut difference = None;
        for known in self.known.iter().filter(|known| known.shape == shape) {
            match checker.difference_from(&known.answer, host) {
                Some(place) => drop(difference.get_or_insert((known.id.clone(), place))),
                None => {
                    return Agreement {
                        shape,
                        same_as: Some(known.id.clone()),
                        is_trusted: known.is_trusted,
                        difference,
                    };
                }
            }
        }
        let of_shape = self.known.iter().filter(|known| known.shape == shape).count();
        if of_shape < MOST_ANSWERS
            && let Some(answer) = checker.answer()
        {
            self.known.push(Known { id: id.to_owned(), shape: shape.clone(), answer, is_trusted });
        }
        Agreement { shape, same_as: Some(id.to_owned()), is_trusted, difference }
    }

    /// A case that a reference vouches for needs no other's word.
    pub fn judge(&mut self, id: &str, checker: &mut Checker, host: &mut dyn Host) -> Agreement {
        match checker.is_independent() {
            true => Agreement { shape: self.shape(checker), ..Agreement::default() },
            false => self.meet(id, false, checker, host),
        }
    }
}
