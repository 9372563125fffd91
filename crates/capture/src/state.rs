//! WebGPU's descriptors in a workload's words. What is null here is left out.

use serde_json::{Value, json};

use crate::recording::{Pipeline, Range, Step};

fn or(value: &Value, default: impl Into<Value>) -> Value {
    if value.is_null() { default.into() } else { value.clone() }
}

fn unless(value: &Value, default: impl Into<Value>) -> Value {
    if *value == default.into() { Value::Null } else { value.clone() }
}

/// One value for all, if they are alike.
fn merged(values: Vec<Value>) -> Value {
    match values.iter().all(|it| *it == values[0]) {
        true => values.into_iter().next().unwrap_or_default(),
        false => values.into(),
    }
}

pub(crate) fn sampler(it: &Value) -> Value {
    let wrap = |key| match it[key].as_str() {
        Some("repeat") => "repeat".into(),
        Some("mirror-repeat") => "mirror".into(),
        _ => "clamp".into(),
    };
    let [filter, minify, mipmap] =
        ["magFilter", "minFilter", "mipmapFilter"].map(|key| or(&it[key], "nearest"));
    let lod = [("lodMinClamp", 0.0), ("lodMaxClamp", 32.0)]
        .map(|(key, usual)| it[key].as_f64().unwrap_or(usual).min(32.0));
    json!({
        "filter": filter,
        "minify": unless(&minify, filter.clone()),
        "mipmap": unless(&mipmap, filter.clone()),
        "wrap": merged(["addressModeU", "addressModeV", "addressModeW"].map(wrap).into()),
        "lod": (lod != [0.0, 32.0]).then_some(lod),
        "compare": it["compare"],
        "anisotropy": it["maxAnisotropy"].as_u64().filter(|&it| it > 1).map(|it| it.min(16)),
    })
}

pub(crate) fn vertex_buffer(name: &str, range: Range, layout: &Value) -> Value {
    let attribute = |it: &Value| {
        let location = &it["shaderLocation"];
        (
            format!("at{location}"),
            json!({ "format": it["format"], "location": location, "offset": it["offset"] }),
        )
    };
    let attributes = layout["attributes"].as_array().into_iter().flatten().map(attribute);
    json!({
        "name": name,
        "offset": (range.offset > 0).then_some(range.offset),
        "stride": layout["arrayStride"],
        "step": unless(&layout["stepMode"], "vertex"),
        "attributes": Value::Object(attributes.collect()),
    })
}

fn blend(target: &Value) -> Value {
    let [color, alpha] = ["color", "alpha"].map(|key| &target["blend"][key]);
    let factors = |it: &Value| json!([or(&it["srcFactor"], "one"), or(&it["dstFactor"], "zero")]);
    let operation = or(&color["operation"], "add");
    match target["blend"] {
        Value::Null => "none".into(),
        _ => json!({
            "color": factors(color),
            "alpha": unless(&factors(alpha), factors(color)),
            "operation": unless(&operation, "add"),
            "alpha_operation": unless(&or(&alpha["operation"], "add"), operation.clone()),
        }),
    }
}

fn write_mask(target: &Value) -> Value {
    let bits = target["writeMask"].as_u64().unwrap_or(15);
    let channels = "rgba".chars().enumerate().filter(|(at, _)| bits >> at & 1 == 1);
    channels.map(|(_, channel)| channel).collect::<String>().into()
}

fn stencil(state: &Value, reference: u32) -> Value {
    let face = |it: &Value| {
        let [pass, fail, depth_fail] =
            ["passOp", "failOp", "depthFailOp"].map(|key| unless(&it[key], "keep"));
        json!({ "compare": unless(&it["compare"], "always"), "pass": pass, "fail": fail, "depth_fail": depth_fail })
    };
    let [mut front, back] = ["stencilFront", "stencilBack"].map(|key| face(&state[key]));
    if front == face(&Value::Null) && back == front {
        return Value::Null;
    }
    front["back"] = unless(&back, front.clone());
    front["reference"] = (reference & 255).into();
    for (key, own) in [("read_mask", "stencilReadMask"), ("write_mask", "stencilWriteMask")] {
        front[key] = json!(state[own].as_i64().map(|it| it & 255).filter(|&it| it != 255));
    }
    front
}

/// The fixed state of a draw to targets of this size.
pub(crate) fn draw(
    pipeline: &Pipeline,
    step: &Step,
    [width, height]: [u32; 2],
) -> Result<Value, String> {
    let Pipeline { primitive, depth_stencil: depth, multisample, .. } = pipeline;
    if primitive["unclippedDepth"] == true {
        return Err("createRenderPipeline with unclippedDepth cannot be replayed".to_owned());
    }
    let targets = pipeline.fragment.iter().flat_map(|it| it.targets.as_array()).flatten();
    let targets: Vec<_> = targets.filter(|it| !it.is_null()).collect();
    let [constant, slope, clamp] = ["depthBias", "depthBiasSlopeScale", "depthBiasClamp"]
        .map(|key| depth[key].as_f64().unwrap_or(0.0));
    let bias = json!({ "constant": constant as i32, "slope": slope, "clamp": clamp });
    let whole = [0.0, 0.0, width.into(), height.into(), 0.0, 1.0];
    let has_depth = !depth.is_null();
    Ok(json!({
        "topology": unless(&primitive["topology"], "triangle-list"),
        "cull": unless(&primitive["cullMode"], "none"),
        "front": unless(&primitive["frontFace"], "ccw"),
        "blend": unless(&merged(targets.iter().map(|it| blend(it)).collect()), "none"),
        "blend_constant": step.blend_constant,
        "write_mask": unless(&merged(targets.iter().map(|it| write_mask(it)).collect()), "rgba"),
        "depth_compare": has_depth.then(|| or(&depth["depthCompare"], "always")),
        "depth_write": has_depth.then(|| or(&depth["depthWriteEnabled"], false)),
        "depth_bias": (constant != 0.0 || slope != 0.0).then_some(bias),
        "stencil": stencil(depth, step.stencil_reference),
        "sample_mask": multisample["mask"].as_i64().map(|it| it as u32).filter(|&it| it != u32::MAX),
        "alpha_to_coverage": unless(&multisample["alphaToCoverageEnabled"], false),
        "viewport": step.viewport.filter(|it| *it != whole),
        "scissor": step.scissor.filter(|it| *it != [0, 0, width, height]),
    }))
}
