// Overwrites workgroup memory. The host puts `const WORDS` before this text.

@group(0) @binding(0) var<storage, read_write> zero: u32;
var<workgroup> words: array<u32, WORDS>;

@compute @workgroup_size(64)
fn scrub(@builtin(local_invocation_index) lane: u32) {
    let index = zero;
    for (var word = lane; word < WORDS; word += 64u) {
        words[word] = index;
    }
    workgroupBarrier();
    // This never holds, but a compiler cannot know that, and so keeps the stores above.
    if words[index] != 0u {
        zero = 0u;
    }
}
