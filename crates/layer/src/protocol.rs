//! What the layer and `bench` say to each other. Each process has one connection, and the layer
//! always speaks first. Numbers of formats, filters and the like are Vulkan's.

use crate::wire::wired;

wired! {
    enum Report {
        /// Comes before a pipeline's first dispatch, and is answered with an [`Interface`].
        Pipeline(Pipeline) = 0,
        /// A dispatch is being recorded. It is answered with an [`Order`].
        Dispatch(Dispatch) = 1,
        Submitted(Submitted) = 2,
        Taken(Taken) = 3,
        /// The memory of this snapshot is free. If it was not taken, it never will be.
        Released(u32) = 4,
    }
}

wired! {
    struct Pipeline {
        adapter: String,
        /// The program's own names, or else empty.
        name: String,
        module_name: String,
        code: Vec<u8>,
        entry: String,
        /// Specialisation constants, by id.
        constants: Vec<(u32, Vec<u8>)>,
        subgroup_size: Option<u32>,
    }
}

wired! {
    struct Interface {
        /// What dispatches call the pipeline.
        pipeline: u32,
        /// The set and the binding of each descriptor that the shader uses.
        places: Vec<(u32, u32)>,
    }
}

wired! {
    struct Dispatch {
        /// None for a shader whose code the layer has not seen.
        pipeline: Option<u32>,
        /// Differs for each time that a command buffer is begun.
        recording: u64,
        /// Rises within a recording at each other command that may write to a buffer.
        stretch: u64,
        /// None for an indirect call.
        groups: Option<[u32; 3]>,
        push_constants: Vec<u8>,
        /// One for each of the interface's places, and then the counts of an indirect call.
        bound: Vec<Bound>,
        /// Why nothing can be copied. There is then nothing in `bound`.
        obstacle: Option<String>,
    }
}

wired! {
    /// What one descriptor holds.
    #[derive(Default)]
    struct Bound {
        range: Option<Range>,
        view: Option<View>,
        sampler: Option<Sampler>,
    }
}

wired! {
    /// It is placed in an allocation and not in a buffer, since two buffers may share memory.
    #[derive(Copy)]
    struct Range {
        memory: u64,
        offset: u64,
        bytes: u64,
    }
}

wired! {
    #[derive(Copy)]
    struct View {
        image: u64,
        image_type: u32,
        image_format: u32,
        format: u32,
        /// At the view's first level.
        extent: [u32; 3],
        level: u32,
        levels: u32,
        layer: u32,
        layers: u32,
    }
}

wired! {
    #[derive(Copy)]
    struct Sampler {
        /// For magnifying, for minifying, and between levels.
        filters: [u32; 3],
        address_modes: [u32; 3],
        lod: (f32, f32),
        lod_bias: f32,
        anisotropy: Option<f32>,
        compare_op: Option<u32>,
        unnormalised: u32,
    }
}

wired! {
    struct Order {
        /// What the dispatch is counted as.
        group: u32,
        snapshot: Option<Snapshot>,
    }
}

wired! {
    /// The copies to make around one dispatch.
    struct Snapshot {
        id: u32,
        /// Each is an index into the dispatch's `bound`, and a number of bytes. A buffer's range is
        /// copied from its start. A view is copied whole: level by level, without padding.
        before: Vec<(u32, u64)>,
        after: Vec<(u32, u64)>,
    }
}

wired! {
    #[derive(Default)]
    struct Submitted {
        /// Each group, and its number of dispatches.
        groups: Vec<(u32, u64)>,
        draws: u64,
        snapshots: Vec<u32>,
    }
}

wired! {
    struct Taken {
        snapshot: u32,
        /// Those of `before`, and then those of `after`.
        contents: Vec<Vec<u8>>,
    }
}

impl Range {
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.bytes)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.memory == other.memory && self.offset < other.end() && other.offset < self.end()
    }
}

impl View {
    pub fn overlaps(&self, other: &Self) -> bool {
        let meet = |(first, count): (u32, u32), (other_first, other_count): (u32, u32)| {
            first < other_first.saturating_add(other_count)
                && other_first < first.saturating_add(count)
        };
        self.image == other.image
            && meet((self.level, self.levels), (other.level, other.levels))
            && meet((self.layer, self.layers), (other.layer, other.layers))
    }
}
