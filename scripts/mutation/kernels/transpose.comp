#version 450
layout(local_size_x = 16, local_size_y = 16) in;

layout(binding = 0) uniform Sizes { uint rows; uint cols; uint src_pitch; uint dst_pitch; } sizes;
layout(binding = 1) readonly buffer Source { float src[]; };
layout(binding = 2) writeonly buffer Destination { float dst[]; };

shared float tile[16][17];

void main() {
    uvec2 corner = gl_WorkGroupID.xy * 16u;
    uvec2 local = gl_LocalInvocationID.xy;
    if (corner.x + local.x < sizes.cols && corner.y + local.y < sizes.rows) {
        tile[local.y][local.x] = src[(corner.y + local.y) * sizes.src_pitch + corner.x + local.x];
    }
    barrier();
    if (corner.y + local.x < sizes.rows && corner.x + local.y < sizes.cols) {
        dst[(corner.x + local.y) * sizes.dst_pitch + corner.y + local.x] = tile[local.x][local.y];
    }
}
