#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 1) in;
layout(buffer_reference) buffer Cell { float value; };
layout(push_constant) uniform Args { Cell cell; };

void main() {
    cell.value = 7.0;
}
