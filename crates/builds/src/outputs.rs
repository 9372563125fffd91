//! From the folders that hold a build's shaders to a module for each variant.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use shader_bench_shader::{ShaderError, ShaderFile};

use crate::build::Build;
use crate::defines::Defines;
use crate::shell::CommandError;
use crate::source::kind::is_source;
use crate::source::make::Order;
use crate::take::{self, Wanted};
use crate::variant::{Part, Variant};

/// By workload, the variants of its cases. One that is not listed has no defines.
pub type Variants = BTreeMap<String, BTreeSet<Variant>>;

/// A build's own folder, or what one run of its command wrote.
pub(crate) struct Output {
    /// Those that the command was given. None if it serves every variant.
    pub defines: Option<Defines>,
    pub root: PathBuf,
    /// None if they are the build's own.
    pub shaders: Result<Option<BTreeMap<String, ShaderFile>>, CommandError>,
}

impl Output {
    pub fn own(root: PathBuf) -> Self {
        Self { defines: None, root, shaders: Ok(None) }
    }

    /// The variants of a shader that come from here.
    fn variants(&self, build: &Build, name: &str, asked: Asked<'_>) -> BTreeSet<Variant> {
        let plain = BTreeSet::from([Variant::default()]);
        let users = asked.0.keys().filter(|user| take::needed(build, asked.0, user).contains(name));
        let all = users.flat_map(|workload| asked.1.get(workload).unwrap_or(&plain));
        all.filter(|variant| self.defines.as_ref().is_none_or(|own| *own == variant.defines))
            .cloned()
            .collect()
    }

    /// What is still to be compiled.
    pub fn orders(&self, (index, build): (usize, &Build), asked: Asked<'_>) -> Vec<Order> {
        let shaders = self.shaders.iter().flat_map(|own| own.as_ref().unwrap_or(&build.shaders));
        let order = |(name, shader): (&String, &ShaderFile)| Order {
            build: index,
            name: name.clone(),
            shader: shader.clone(),
            root: self.root.clone(),
            compile: build.compile.clone(),
            variants: self.variants(build, name, asked),
        };
        let orders = shaders.filter(|(_, shader)| is_source(shader.file.as_ref())).map(order);
        orders.filter(|order| !order.variants.is_empty()).collect()
    }

    /// Keeps the modules that a command wrote for some defines, or its failure.
    pub fn keep(&self, build: &mut Build, asked: Asked<'_>) {
        for (name, own) in build.shaders.clone().into_iter().filter(|_| self.defines.is_some()) {
            let module = match &self.shaders {
                Ok(shaders) => match shaders.as_ref().and_then(|made| made.get(&name)) {
                    Some(shader) if !is_source(shader.file.as_ref()) => Ok(shader.clone()),
                    _ => continue,
                },
                Err(error) => Err(ShaderError {
                    label: own.label,
                    detail: Some(error.output.clone()),
                    ..ShaderError::new(format!("the build command {error}"))
                }),
            };
            for variant in self.variants(build, &name, asked) {
                let made = build.made.entry(name.clone()).or_default();
                let part = Part::whole(module.clone());
                made.parts.insert(made.key(&variant), vec![part]);
            }
        }
    }
}

pub(crate) type Asked<'a> = (&'a Wanted, &'a Variants);
