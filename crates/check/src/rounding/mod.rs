//! Excuses the values that differ by no more than rounding in the baseline can move them.
//!
//! The interpreter runs the baseline on the same inputs several times, each with other rounding
//! errors. How far a value spreads over those runs is its allowance. The build under test decides
//! which values are looked at, and can narrow their allowance, but never widens it.

mod appeal;
mod excuse;
mod narrowing;
mod sifting;
mod spread;
mod suspects;

pub(crate) use self::appeal::Appeal;
pub(crate) use self::excuse::Excuse;
pub(crate) use self::suspects::Suspects;
