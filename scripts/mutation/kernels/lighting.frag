#version 450

struct Light { vec3 position; float range; vec3 colour; float power; };

layout(binding = 0) uniform Scene { Light lights[8]; vec3 eye; int light_count; vec3 albedo; float shine; } scene;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;

void main() {
    vec3 point = vec3(uv * 2.0 - 1.0, 0.0);
    vec3 normal = normalize(vec3(sin(9.0 * uv.x), cos(7.0 * uv.y), 1.5));
    vec3 view = normalize(scene.eye - point);
    vec3 total = 0.03 * scene.albedo;
    for (int l = 0; l < scene.light_count; l++) {
        vec3 to_light = scene.lights[l].position - point;
        float fade = clamp(1.0 - length(to_light) / (4.0 * scene.lights[l].range), 0.0, 1.0);
        float diffuse = max(dot(normal, normalize(to_light)), 0.0);
        float specular = pow(max(dot(normal, normalize(normalize(to_light) + view)), 0.001), scene.shine);
        total += scene.lights[l].colour * scene.lights[l].power * fade * (diffuse * scene.albedo + specular);
    }
    result = vec4(total, 1.0);
}
