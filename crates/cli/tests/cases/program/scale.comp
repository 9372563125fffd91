#version 450
layout(local_size_x_id = 1) in;
layout(constant_id = 0) const float FACTOR = 1.0;
layout(push_constant) uniform Args { uint n; float bias; };
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < n) {
        y[i] = max(x[i] * FACTOR + bias, 0.0);
    }
}
