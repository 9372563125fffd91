//! The inspector, on kernels whose counts and faults can be worked out on paper. No GPU is involved.

mod calls;
mod costs;
mod counts;
mod coverage;
mod damage;
mod draws;
mod faults;
mod operands;
mod property;
mod races;
mod rewrites;
mod storage_races;
mod subgroups;
mod support;
mod undefined;
mod values;
