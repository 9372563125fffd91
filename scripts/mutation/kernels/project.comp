#version 450
layout(local_size_x = 128) in;

layout(std140, binding = 0) uniform Camera { mat4 model; mat4 view_projection; vec2 viewport; uint count; } camera;
layout(std430, binding = 1) readonly buffer Points { vec4 points[]; };
layout(std430, binding = 2) writeonly buffer Pixels { vec4 pixels[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= camera.count) { return; }
    vec4 world = camera.model * vec4(points[i].xyz, 1.0);
    vec4 clip = camera.view_projection * world;
    float depth = max(clip.w, 0.1);
    float x = (clip.x / depth + 1.0) * 0.5 * camera.viewport.x;
    float y = (1.0 - clip.y / depth) * 0.5 * camera.viewport.y;
    pixels[i] = vec4(x, y, clamp(clip.z / depth, 0.0, 1.0), points[i].w / depth);
}
