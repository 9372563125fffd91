//! Says which invocation and line stored a wrong value, and where the builds' values first part.

use shader_bench_inspect::{Origin, Parting, Tracer};
use shader_bench_workload::BuildId;

use crate::host::{EarlierPasses, Host};
use crate::input_set::InputSet;
use crate::output::Output;
use crate::places::{Places, ValueId};

/// One value of one output, on one set of inputs.
pub(crate) struct WrongValue<'a> {
    pub set: &'a InputSet,
    pub outputs: &'a [Output],
    pub output: usize,
    pub value: ValueId,
}

impl WrongValue<'_> {
    fn origin(&self, build: BuildId, host: &mut dyn Host) -> Option<Origin> {
        let plan = self.set.data.plan(build)?;
        let places = Places::new(&self.outputs[self.output], plan)?;
        let call = &self.set.traced_call(self.outputs, build, host).ok()?;
        let place = (places.resource, places.address(self.value)?);
        Tracer::origin(plan, &call.writes, place, &mut EarlierPasses { host, call })
    }

    /// `standard` is the build that it is held against, if that is another. None if the interpreter
    /// finds neither to store the value.
    pub fn describe(
        &self,
        build: BuildId,
        standard: Option<BuildId>,
        host: &mut dyn Host,
    ) -> Option<String> {
        let output = &self.outputs[self.output];
        let name = output.place(&output.members[self.value.member], self.value.index);
        let own = self.origin(build, host);
        let other = standard.and_then(|standard| self.origin(standard, host));
        let Some(own) = own else {
            let Origin { invocation, place, .. } = other?;
            return Some(format!("in the baseline, {invocation} stores `{name}` at {place}"));
        };
        let parting = match other.and_then(|other| own.parting_from(&other)) {
            Some(Parting::Own(place)) => format!("; the builds' values first part at {place}"),
            Some(Parting::Other(place)) => {
                format!("; the builds' values first part at the baseline's {place}")
            }
            None => String::new(),
        };
        Some(format!("{} stored `{name}` at {}{parting}", own.invocation, own.place))
    }
}
