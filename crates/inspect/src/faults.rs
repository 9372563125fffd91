//! Faults that need not show in any output, and their messages.

use shader_bench_spirv::Site;
use shader_bench_spirv::domain::Breach;
use shader_bench_spirv::graph::{Class, Space};

use crate::footprint::Footprint;
use crate::machine::{Act, Detail, Evidence, Race};
use crate::sample::Spot;
use crate::shader::Shader;

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Offence {
    /// Outside a variable.
    Store,
    Race,
    /// Outside a variable.
    Load,
    /// The use of a variable that nothing wrote.
    Unwritten,
    Derivative,
    Operands(Breach),
    SubgroupSize,
}

impl Offence {
    pub fn is_stray(self) -> bool {
        matches!(self, Self::Store | Self::Load)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub offence: Offence,
    /// Whether the variable is a resource of the plan.
    pub is_bound: bool,
    /// The resource's name, which is the same in all builds, or else the variable's.
    pub name: Option<String>,
    /// Of a stray access. Each statement that makes one has a fault of its own.
    pub site: Site,
    /// False where it may not happen on a GPU, or may do no harm. It then blames nobody, but a
    /// baseline's still excuses the candidate.
    pub is_certain: bool,
    /// Whether another order of the threads was seen to change what the pass writes.
    pub changes_output: bool,
    /// How many elements past the end the farthest access lies.
    pub reach: u64,
    pub footprint: Footprint,
    /// Where it was first seen.
    pub spot: Option<Spot>,
    pub message: String,
}

/// A variable in memory, with the name of the resource that it is bound to.
#[derive(Clone, Copy)]
pub(crate) struct Variable<'a> {
    pub space: &'a Space,
    pub resource: Option<&'a str>,
}

impl std::fmt::Display for Variable<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.space.name.as_deref().or(self.resource), self.space.class) {
            (Some(name), _) => write!(f, "`{name}`"),
            (None, Class::Workgroup) => f.write_str("a workgroup variable"),
            (None, Class::Constant) => f.write_str("the immediates"),
            (None, _) => f.write_str("a local array"),
        }
    }
}

fn verb(act: Act) -> &'static str {
    match act {
        Act::Reads => "reads",
        Act::Writes => "writes",
    }
}

fn race_message(shader: &Shader, variable: Variable<'_>, race: &Race) -> String {
    let [first, second] = race.parties;
    let [workgroup, other_workgroup] =
        [first.workgroup, second.workgroup].map(|[x, y, z]| format!("workgroup ({x}, {y}, {z})"));
    let (other, lack) = match variable.space.class {
        _ if workgroup != other_workgroup => {
            (format!("{} of {other_workgroup}", second.made.invocation), "nothing that orders them")
        }
        Class::Storage => {
            (second.made.invocation.to_string(), "no barrier for storage between them")
        }
        _ => (second.made.invocation.to_string(), "no barrier between them"),
    };
    format!(
        "a race on {variable} in {workgroup}: local invocation {} {} byte {} at {}, and {other} {} it \
         at {}, with {lack}",
        first.made.invocation,
        verb(first.act),
        race.offset,
        shader.place(first.made.site),
        verb(second.act),
        shader.place(second.made.site),
    )
}

impl Fault {
    fn new(offence: Offence, variable: Option<Variable<'_>>, message: String) -> Self {
        let resource = variable.and_then(|variable| variable.resource);
        let declared = variable.and_then(|variable| variable.space.name.as_deref());
        Self {
            offence,
            is_bound: resource.is_some(),
            name: resource.or(declared).map(str::to_owned),
            site: Site::NONE,
            is_certain: true,
            changes_output: false,
            reach: 0,
            footprint: Footprint::default(),
            spot: None,
            message,
        }
    }

    /// What the interpreter saw. Only accesses to memory have a variable.
    pub fn seen(shader: &Shader, variable: Option<Variable<'_>>, evidence: &Evidence) -> Self {
        let Evidence { invocation, site, detail } = evidence;
        let place = shader.place(*site);
        match (*detail, variable) {
            (Detail::Stray { act, index, length }, Some(variable)) => {
                let (offence, does) = match act {
                    Act::Writes => (Offence::Store, "stores"),
                    Act::Reads => (Offence::Load, "loads"),
                };
                let message = format!(
                    "{invocation} {does} out of bounds at {place}: index {index} of {variable}, \
                     whose length is {length}"
                );
                Self { site: *site, ..Self::new(offence, Some(variable), message) }
            }
            (Detail::Race(race), Some(variable)) => {
                Self::new(Offence::Race, Some(variable), race_message(shader, variable, &race))
            }
            (Detail::Unwritten { offset }, Some(variable)) => {
                let message = format!(
                    "{invocation} reads byte {offset} of {variable} at {place}, which nothing has \
                     written, and the output depends on what it holds"
                );
                Self::new(Offence::Unwritten, Some(variable), message)
            }
            (Detail::Operands(breach, domain, [a, b]), _) => {
                let message = format!(
                    "{invocation} {} at {place}, which has no defined result, and the output \
                     depends on it",
                    domain.describe(a, b)
                );
                Self::new(Offence::Operands(breach), None, message)
            }
            (Detail::Derivative, _) | (_, None) => {
                let message = format!(
                    "{invocation} takes a derivative or an implicit level of detail at {place}, \
                     where a neighbour has gone another way or has been discarded"
                );
                Self::new(Offence::Derivative, None, message)
            }
        }
    }

    /// A variable in registers that is used before it is set.
    pub fn unset(shader: &Shader, name: Option<&str>) -> Self {
        let variable = name.map_or("a local variable".to_owned(), |name| format!("`{name}`"));
        let message = format!(
            "{variable} in {} is read before it is set, and the output depends on what it holds",
            shader.file
        );
        Self { name: name.map(str::to_owned), ..Self::new(Offence::Unwritten, None, message) }
    }

    /// Stands for a breach that could not be looked for.
    pub fn possible_breach(breach: Breach) -> Self {
        Self { is_certain: false, ..Self::new(Offence::Operands(breach), None, String::new()) }
    }

    /// `sizes` are those at which the buffer is not written as it is with 32 lanes.
    pub fn subgroup_size(shader: &Shader, variable: Variable<'_>, sizes: &[usize]) -> Self {
        let sizes: Vec<_> = sizes.iter().map(usize::to_string).collect();
        let message = format!(
            "what {} writes to {variable} depends on the size of a subgroup: it is not the same \
             with 32 lanes as with {}",
            shader.file,
            sizes.join(", ")
        );
        Self::new(Offence::SubgroupSize, Some(variable), message)
    }

    /// Whether both are of one kind, and on one variable.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.offence, self.is_bound, &self.name) == (other.offence, other.is_bound, &other.name)
    }
}
