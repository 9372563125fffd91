#version 450
layout(local_size_x = 64) in;

layout(push_constant) uniform Push { uint rows; float alpha; float shift; } push;
layout(std430, binding = 0) readonly buffer Starts { uint starts[]; };
layout(std430, binding = 1) readonly buffer Columns { uint columns[]; };
layout(std430, binding = 2) readonly buffer Values { float values[]; };
layout(std430, binding = 3) readonly buffer X { float x[]; };
layout(std430, binding = 4) writeonly buffer Y { float y[]; };

void main() {
    uint row = gl_GlobalInvocationID.x;
    if (row >= push.rows) { return; }
    float sum = 0.0;
    for (uint at = starts[row]; at < starts[row + 1u]; at++) {
        sum += values[at] * x[columns[at]];
    }
    y[row] = push.alpha * sum - push.shift * x[row];
}
