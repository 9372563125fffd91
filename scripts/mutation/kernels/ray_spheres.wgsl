struct Ray { origin: vec3f, direction: vec3f }
struct Sphere { centre: vec3f, radius: f32 }
struct Hit { distance: f32, sphere: u32 }

@group(0) @binding(0) var<storage, read> rays: array<Ray>;
@group(0) @binding(1) var<storage, read> spheres: array<Sphere>;
@group(0) @binding(2) var<storage, read_write> hits: array<Hit>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= arrayLength(&rays) { return; }
    let ray = rays[gid.x];
    let direction = normalize(ray.direction);
    var hit = Hit(1.0e30, 0xffffffffu);
    for (var s = 0u; s < arrayLength(&spheres); s++) {
        let apart = ray.origin - spheres[s].centre;
        let b = dot(apart, direction);
        let c = dot(apart, apart) - spheres[s].radius * spheres[s].radius;
        let discriminant = b * b - c;
        if discriminant < 0.0 { continue; }
        let t = -b - sqrt(discriminant);
        if t > 0.001 && t < hit.distance {
            hit.distance = t;
            hit.sphere = s;
        }
    }
    hits[gid.x] = hit;
}
