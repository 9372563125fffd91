//! What a module may need of a device.

use std::fmt;

use serde::{Deserialize, Serialize};
use spirv::{Capability, ExecutionMode};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Feature {
    /// One of naga's capabilities, as its bit.
    Naga(u64),
    /// The rest are SPIR-V's. This is the minor number of its version.
    Version(u32),
    Capability(u32),
    Extension(String),
    LocalSizeId,
    /// An execution mode for denormals, rounding or signed zeros, and the width that it is for.
    FloatMode(u32, u32),
}

impl Feature {
    pub const IMMEDIATES: Self = Self::Naga(naga::valid::Capabilities::IMMEDIATES.bits());
    pub const SUBGROUPS: Self = Self::of(Capability::GroupNonUniform);

    pub const fn of(capability: Capability) -> Self {
        Self::Capability(capability as u32)
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Naga(bit) => {
                let names = naga::valid::Capabilities::from_bits_retain(*bit).iter_names();
                write!(
                    f,
                    "the capability {}",
                    names.map(|(flag_name, _)| flag_name).collect::<String>()
                )
            }
            Self::Version(minor) => write!(f, "SPIR-V 1.{minor}"),
            Self::Capability(number) => match Capability::from_u32(*number) {
                Some(known) => write!(f, "the capability {known:?}"),
                None => write!(f, "the capability {number}"),
            },
            Self::Extension(name) => write!(f, "the extension {name}"),
            Self::LocalSizeId => f.write_str("LocalSizeId (maintenance4)"),
            Self::FloatMode(mode, bits) => {
                let name = ExecutionMode::from_u32(*mode).map(|mode| format!("{mode:?}"));
                write!(f, "the mode {} for {bits} bits", name.unwrap_or_default())
            }
        }
    }
}
