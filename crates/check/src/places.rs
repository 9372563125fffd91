//! Where an output's values lie in one build's resource.

use shader_bench_workload::{Field, Layout, Plan, ResourceId};

use crate::output::Output;

/// One compared value of an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ValueId {
    pub member: usize,
    pub index: usize,
}

pub(crate) struct Places<'a> {
    pub resource: ResourceId,
    output: &'a Output,
    layout: &'a Layout,
    /// For each member, if this build declares it.
    fields: Vec<Option<&'a Field>>,
}

impl<'a> Places<'a> {
    /// None for an output whose rows are sorted before they are compared, and so have no place.
    pub fn new(output: &'a Output, plan: &'a Plan) -> Option<Self> {
        let (id, resource) = plan.find(&output.spec.name).filter(|_| !output.spec.unordered)?;
        let layout = &resource.layout;
        let by_name = layout.by_name();
        let fields = output.members.iter().map(|member| {
            let field = by_name.get(&*member.field.name).copied();
            field.filter(|field| field.number == member.field.number)
        });
        Some(Self { resource: id, output, layout, fields: fields.collect() })
    }

    pub fn address(&self, value: ValueId) -> Option<u64> {
        let member = &self.output.members[value.member];
        let whole = self.layout.address(self.fields[value.member]?, value.index / member.parts());
        Some(whole + (value.index % member.parts() * member.number.bytes()) as u64)
    }

    /// The value that covers a byte.
    pub fn value_at(&self, address: u64) -> Option<ValueId> {
        self.fields.iter().enumerate().find_map(|(member, &field)| {
            let whole = self.layout.index_at(field?, address)?;
            let inside = (address - self.layout.address(field?, whole)) as usize;
            let own = &self.output.members[member];
            Some(ValueId { member, index: whole * own.parts() + inside / own.number.bytes() })
        })
    }
}
