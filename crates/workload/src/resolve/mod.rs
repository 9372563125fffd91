//! From a case and its builds to a plan for each build. No data is made here.
//!
//! `merged` joins the workload with a build's own plan. `unroll` walks the passes, and `supply`
//! matches each shader's variables to items. `layouts` then needs all builds, since one lends the
//! others its names, and `assemble` makes the plans. `interface` adds those on which a candidate
//! gets the baseline's bytes. `plans` runs these stages, and `planner` says what a failure means for
//! the case.

mod agreement;
mod align;
mod assemble;
mod declarations;
mod differences;
mod dispatch;
mod draw_state;
mod draws;
mod hosted;
mod immediates;
mod interface;
mod layouts;
mod linking;
mod locations;
mod members;
mod merged;
mod parts;
mod planner;
mod plans;
mod positions;
mod programs;
mod regroup;
mod samplers;
mod spelling;
mod stages;
mod stems;
mod supply;
mod targets;
mod textures;
mod transfers;
mod unroll;
mod unrolled;
mod variables;
mod vertices;

pub use self::planner::Planner;
pub use self::unroll::MAX_STEPS;
