//! The workloads and the two builds whose true differences are known.

/// A kernel in which work can be planted.
pub struct Host {
    pub name: &'static str,
    shader: &'static str,
    workload: &'static str,
    gpu_size: u64,
    software_size: u64,
}

pub const OWN_SCRATCH: &str = "own-scratch";

pub const HOSTS: [Host; 3] = [
    Host {
        name: "arithmetic",
        shader: include_str!("arithmetic.wgsl"),
        workload: include_str!("arithmetic.toml"),
        gpu_size: 1 << 20,
        software_size: 1 << 11,
    },
    Host {
        name: "memory",
        shader: include_str!("memory.wgsl"),
        workload: include_str!("memory.toml"),
        gpu_size: 1 << 23,
        software_size: 1 << 17,
    },
    Host {
        name: "whole-call",
        shader: include_str!("arithmetic.wgsl"),
        workload: include_str!("whole_call.toml"),
        gpu_size: 1 << 16,
        software_size: 1 << 10,
    },
];

impl Host {
    /// The workload whose candidate does `thousandths` more work.
    pub fn workload_name(&self, thousandths: u32) -> String {
        format!("planted/{}-{}", self.name, f64::from(thousandths) / 10.0)
    }
}

/// The same code under other names and with a comment.
fn disguised(source: &str) -> String {
    let renamed = source
        .replace("fn main(", "fn renamed_entry(")
        .replace("src", "source")
        .replace("dst", "destination");
    format!("// Only names and comments differ from the baseline.\n{renamed}")
}

/// Two passes through a scratch buffer, which the candidate's own plan calls by another name.
fn own_scratch(is_software: bool) -> [(String, String); 2] {
    let sizes = if is_software { "16384, 65536" } else { "65536, 1048576, 4194304" };
    let plan = |name| include_str!("scratch.plan.toml").replace("SCRATCH", name);
    let workload = include_str!("scratch.toml").replace("SIZES", sizes) + &plan("t");
    [
        (format!("workloads/{OWN_SCRATCH}.toml"), workload),
        (format!("candidate/{OWN_SCRATCH}.plan.toml"), plan("u")),
    ]
}

/// Paths and texts under `workloads/`, `baseline/` and `candidate/`.
pub fn files(planted: &[u32], is_software: bool) -> Vec<(String, String)> {
    let workloads = shader_bench_suites::workloads()
        .map(|(name, text)| (format!("workloads/{name}.toml"), text.to_owned()));
    let mut files: Vec<_> = workloads.collect();
    let mut add_shader = |name: &str, baseline: &str, candidate| {
        files.extend([
            (format!("baseline/{name}.wgsl"), baseline.to_owned()),
            (format!("candidate/{name}.wgsl"), candidate),
        ]);
    };
    shader_bench_suites::kernels()
        .for_each(|(name, source)| add_shader(name, source, disguised(source)));
    add_shader("two_passes", include_str!("scratch.wgsl"), include_str!("scratch.wgsl").to_owned());
    let mut planted_workloads = Vec::new();
    for (host, &thousandths) in
        HOSTS.iter().flat_map(|host| planted.iter().map(move |amount| (host, amount)))
    {
        let shader = format!("planted_{}_{thousandths}", host.name.replace('-', "_"));
        add_shader(
            &shader,
            host.shader,
            host.shader.replace("EXTRA = 0u", &format!("EXTRA = {thousandths}u")),
        );
        let size = if is_software { host.software_size } else { host.gpu_size };
        let workload = host.workload.replace("SIZE", &size.to_string()).replace("SHADER", &shader);
        planted_workloads
            .push((format!("workloads/{}.toml", host.workload_name(thousandths)), workload));
    }
    files.extend(planted_workloads);
    files.extend(own_scratch(is_software));
    files
}
