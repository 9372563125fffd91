//! Faults that need not show in any output.

use shader_bench_spirv::graph::{Class, Space};

use crate::machine::{Race, Stray};
use crate::sample::Spot;
use crate::shader::Shader;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Offence {
    Store,
    Race,
    Load,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub offence: Offence,
    /// Whether the variable is a resource of the plan.
    pub is_bound: bool,
    /// The resource's name, which is the same in all builds, or else the variable's.
    pub name: Option<String>,
    /// False where a value that the interpreter can only guess may have led to it.
    pub is_certain: bool,
    /// How many elements past the end the farthest access lies.
    pub reach: u64,
    /// Where it was first seen.
    pub spot: Option<Spot>,
    pub message: String,
}

fn described(space: &Space, resource: Option<&str>) -> String {
    match (space.name.as_deref().or(resource), space.class) {
        (Some(name), _) => format!("`{name}`"),
        (None, Class::Workgroup) => "a workgroup variable".to_owned(),
        (None, Class::Constant) => "the immediates".to_owned(),
        (None, _) => "a local array".to_owned(),
    }
}

impl Fault {
    fn of(offence: Offence, space: &Space, resource: Option<&str>, message: String) -> Self {
        let name = resource.map(str::to_owned).or(space.name.clone());
        Self {
            offence,
            is_bound: resource.is_some(),
            name,
            is_certain: true,
            reach: 0,
            spot: None,
            message,
        }
    }

    pub fn stray(
        shader: &Shader,
        space: &Space,
        resource: Option<&str>,
        is_store: bool,
        stray: &Stray,
    ) -> Self {
        let (offence, does) =
            if is_store { (Offence::Store, "stores") } else { (Offence::Load, "loads") };
        let Stray { index, length, invocation, site, reach, .. } = stray;
        let message = format!(
            "{invocation} {does} out of bounds at {}: index {index} of {}, whose length is {length}",
            shader.place(*site),
            described(space, resource),
        );
        Self { reach: *reach, ..Self::of(offence, space, resource, message) }
    }

    pub fn race(shader: &Shader, space: &Space, race: &Race, [x, y, z]: [u64; 3]) -> Self {
        let [first, second] = race.uses.map(|(it, writes)| {
            (it.invocation, if writes { "writes" } else { "reads" }, shader.place(it.site))
        });
        let message = format!(
            "a race on {} in workgroup ({x}, {y}, {z}): local invocation {} {} byte {} at {}, and \
             {} {} it at {}, with no barrier between them",
            described(space, None),
            first.0,
            first.1,
            race.offset,
            first.2,
            second.0,
            second.1,
            second.2,
        );
        Self::of(Offence::Race, space, None, message)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.offence, self.is_bound, &self.name) == (other.offence, other.is_bound, &other.name)
    }
}
