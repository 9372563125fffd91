//! Which of a stage's resources and varyings its compiler numbered, since the source states no
//! binding or location for them. Stages are compiled apart, so those numbers mean nothing to
//! another stage.

use std::collections::BTreeSet;

use shader_bench_shader::{Location, Slot, Stage, Type, Variable};

use super::compilers::Dialect;
use super::text::{has_word, pattern, words};

/// The names in the declarations that state no number.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unnumbered {
    resources: BTreeSet<String>,
    /// A vertex shader's outputs, or a fragment shader's inputs.
    varyings: BTreeSet<String>,
    /// All of a stage's inputs and outputs.
    locations: BTreeSet<String>,
    /// The uniforms that stand in no block, and that the compiler gathers into one.
    loose: BTreeSet<String>,
}

impl Unnumbered {
    /// Whether the compiler chose the variable's binding. A block may be known only by its members.
    pub fn has_resource(&self, variable: &Variable) -> bool {
        let members = match &variable.slot {
            Slot::Uniform(Type::Struct { members, .. })
            | Slot::Storage { ty: Type::Struct { members, .. }, .. } => &members[..],
            _ => &[],
        };
        let names = members.iter().map(|member| &member.name).chain([&variable.name]);
        names.flatten().any(|name| self.resources.contains(name))
    }

    /// Whether the compiler chose the varying's location.
    pub fn has_varying(&self, varying: &Location) -> bool {
        varying.name.as_ref().is_some_and(|name| self.varyings.contains(name))
    }

    /// The same for any input or output.
    pub fn has_location(&self, location: &Location) -> bool {
        location.name.as_ref().is_some_and(|name| self.locations.contains(name))
    }

    /// Whether the variable is the block that the compiler made of loose uniforms.
    pub fn has_layout(&self, variable: &Variable) -> bool {
        let Slot::Uniform(Type::Struct { members, .. }) = &variable.slot else { return false };
        let is_loose = |name: &String| self.loose.contains(name);
        members.iter().all(|member| member.name.as_ref().is_some_and(is_loose))
    }

    /// `code` is preprocessed.
    pub(super) fn of(dialect: Dialect, stage: Stage, code: &str) -> Self {
        let mut found = Self::default();
        let varying = match stage {
            Stage::Compute => None,
            Stage::Vertex => Some("out"),
            Stage::Fragment => Some("in"),
        };
        if dialect != Dialect::Glsl {
            // Each stage of Direct3D has registers of its own.
            if !pattern(r"vk\s*::\s*binding").is_match(code) {
                found.resources.extend(words(code).map(str::to_owned));
            }
            return found;
        }
        for Declaration { qualifiers, rest } in declarations(code) {
            let names = || words(&rest).map(str::to_owned);
            let is_resource = has_word(&rest, "uniform") || has_word(&rest, "buffer");
            if is_resource && !has_word(&qualifiers, "binding") {
                found.resources.extend(names());
            }
            if has_word(&rest, "uniform") && !rest.contains('{') {
                found.loose.extend(names());
            }
            let is_located = has_word(&rest, "in") || has_word(&rest, "out");
            if is_located && !has_word(&qualifiers, "location") {
                found.locations.extend(names());
            }
            if varying.is_some_and(|word| has_word(&rest, word))
                && !has_word(&qualifiers, "location")
            {
                found.varyings.extend(names());
            }
        }
        found
    }
}

/// A global declaration of GLSL.
#[derive(Default)]
struct Declaration {
    /// What stands in parentheses, as after `layout`.
    qualifiers: String,
    rest: String,
}

/// All but the definitions of functions.
fn declarations(code: &str) -> Vec<Declaration> {
    let mut found = Vec::new();
    let mut current = Declaration::default();
    let mut braces = 0;
    let mut parentheses = 0;
    let mut is_function = false;
    let lines = code.split_inclusive('\n').filter(|line| !line.trim_start().starts_with('#'));
    for letter in lines.flat_map(str::chars) {
        if letter == '{' && braces == 0 {
            is_function = current.rest.trim_end().ends_with(')');
        }
        braces += i32::from(letter == '{') - i32::from(letter == '}');
        parentheses += i32::from(letter == '(') - i32::from(letter == ')');
        match letter {
            ';' if braces == 0 => found.push(std::mem::take(&mut current)),
            '}' if braces == 0 && is_function => current = Declaration::default(),
            _ if parentheses > 0 => current.qualifiers.push(letter),
            _ => current.rest.push(letter),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_declarations_without_a_number_count() {
        let code = "#version 450\nlayout(location = 3) in vec2 fixed; flat in int free;\n\
                    float f(in float argument) { return argument; } in Block { vec3 member; } block;\n\
                    layout(std140, binding = 1) uniform Camera { mat4 view; };\n\
                    layout(std140) uniform Light { vec3 colour; }; uniform sampler2D image; out vec4 own;";
        let Unnumbered { resources, varyings, .. } =
            Unnumbered::of(Dialect::Glsl, Stage::Fragment, code);
        assert!(["free", "member"].iter().all(|name| varyings.contains(*name)));
        assert!(!["fixed", "argument", "own"].iter().any(|name| varyings.contains(*name)));
        assert!(["colour", "image"].iter().all(|name| resources.contains(*name)));
        assert!(!resources.contains("view"));
    }
}
