"""What the ladders are written with.

Every kernel has a size `n`, reads the floats `a` and perhaps `b`, and writes `c`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# `loop` or `unrolled`: a body once for each value of an index.
Each = Callable[[str, int, str], str]

BARRIER = "workgroupBarrier();"


@dataclass
class Rung:
    """One version of a kernel. `body` knows `id`, `group`, `own` and `lane`."""

    name: str
    workgroup: str
    groups: list[str]
    body: str
    declarations: str = ""
    vectors: str = ""
    """The buffers that it declares as arrays of `vec4f`."""
    output: str = "f32"

    def source(self) -> str:
        def buffer(binding: int, name: str, access: str, element: str) -> str:
            element = "vec4f" if name in self.vectors else element
            return f"@group(0) @binding({binding}) var<storage, {access}> {name}: array<{element}>;"

        subgroups = "@builtin(subgroup_size) width: u32, @builtin(subgroup_invocation_id) seat: u32"
        return f"""@group(0) @binding(0) var<uniform> n: u32;
{buffer(1, "a", "read", "f32")}
{buffer(2, "b", "read", "f32") if "b[" in self.body else ""}
{buffer(3, "c", "read_write", self.output)}
{self.declarations}
@compute @workgroup_size({self.workgroup})
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) own: vec3u,
    @builtin(local_invocation_index) lane: u32,
    {subgroups if "subgroup" in self.body else ""}
) {{
{self.body}
}}
"""

    def passes(self, shader: str) -> str:
        return f'[[passes]]\nshader = "{shader}"\ngroups = {self.groups}\n'


@dataclass
class Ladder:
    """Versions of one kernel that all give the same output."""

    name: str
    size: int
    small_size: int
    """For a software renderer."""
    lengths: dict[str, str]
    rungs: list[Rung]

    def workload(self) -> str:
        lines = [f"sizes = [{self.size}]", f"small_size = {self.small_size}"]
        lines.append('buffers.n = { value = "n" }')
        for name, length in self.lengths.items():
            rest = 'type = "f32", fill = { random = [0.0, 1.0] }'
            if name == "c" and "atomic" in self.rungs[0].output:
                rest = "output = true, fill = 0"
            elif name == "c":
                rest = 'type = "f32", output = true, tolerance = { rel = 1e-4, abs = 1e-6 }'
            lines.append(f'buffers.{name} = {{ length = "{length}", {rest} }}')
        return "\n".join([*lines, self.rungs[0].passes(self.name)])

    def write_rung(self, index: int, folder: Path) -> None:
        """Adds it to a build."""
        folder.mkdir(parents=True, exist_ok=True)
        rung = self.rungs[index]
        (folder / f"{self.name}.wgsl").write_text(rung.source())
        (folder / f"{self.name}.plan.toml").write_text(rung.passes(self.name))


def loop(index: str, count: int, body: str) -> str:
    return f"for (var {index} = 0u; {index} < {count}u; {index}++) {{\n{body}\n}}"


def unrolled(index: str, count: int, body: str) -> str:
    return "\n".join(f"{{ const {index} = {value}u;\n{body} }}" for value in range(count))


def shared(name: str, length: int, element: str = "f32") -> str:
    return f"var<workgroup> {name}: array<{element}, {length}>;\n"


def spread(count: int, threads: int, body: str) -> str:
    """The `threads` of a workgroup share the values of `at` below `count`, and then meet."""
    return f"for (var at = lane; at < {count}u; at += {threads}u) {{ {body} }} {BARRIER}"


def tree(threads: int, combine: str = "{0} + {1}", array: str = "parts") -> str:
    """Leaves what all of `array` combines to in its first element."""
    combined = combine.format(f"{array}[lane]", f"{array}[lane + step]")
    return f"""workgroupBarrier();
for (var step = {threads // 2}u; step > 0u; step >>= 1u) {{
    if lane < step {{ {array}[lane] = {combined}; }}
    workgroupBarrier();
}}"""
