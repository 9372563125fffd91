"""Whether timestamps enclose the work. One that misses it gives a thousandth of the host's time."""

from harness import Bench, show

KERNEL = """
@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    var x = src[id.x];
    for (var turn = 0u; turn < 10000u; turn++) { x = (x ^ (x >> 13u)) * 0x2c1b3c6du + 1u; }
    dst[id.x] = x;
}
"""
FRAGMENT = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f { return at; }"
DRAW = """
sizes = [8]
textures.canvas = { size = ["n", "n"], format = "rgba16float", output = true }
passes = [{ fragment = "paint", target = "canvas" }]
"""
BUFFERS = """
buffers.src = { length = "n", fill = "bits" }
buffers.dst = { length = "n", output = true }
"""
DISPATCH = '[[passes]]\nshader = "churn"\nthreads = ["n"]\n'
COPY = """
buffers.from = { length = 8000000 }
buffers.to = { length = 8000000 }
[[passes]]
copy = { from = "from", to = "to" }
"""


def timestamps(bench: Bench) -> None:
    """A draw goes first, since llvmpipe queues its timestamps differently after one."""
    (bench.folder / "stamped").mkdir(exist_ok=True)
    bench.write("stamped/churn.wgsl", KERNEL)
    bench.write("stamped/paint.wgsl", FRAGMENT)
    bench.write("stamped/1-draw.toml", DRAW)
    bench.write("stamped/2-dispatch.toml", f"sizes = [16384]{BUFFERS}{DISPATCH}")
    bench.write("stamped/3-copy.toml", f"sizes = [64]{BUFFERS}{COPY}{DISPATCH}")
    for backend in ("vulkan", "gl"):
        run = bench.compare("--workloads", "stamped", "stamped", env={"WGPU_BACKEND": backend})
        for case in run.cases[1:]:
            gpu, host = (case["candidate"][clock]["median"] for clock in ("gpu_ns", "host_ns"))
            show(
                f"{backend}, {case['workload']}: the GPU's time over the host's",
                f"{gpu / host:.0%}",
            )
