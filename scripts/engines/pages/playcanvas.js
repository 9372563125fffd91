// A spinning box among pillars, lit by the sun and by lamps.
// The query chooses: shadow=SIZE, effects, glass, renamed.

import * as pc from "playcanvas";

const query = new URLSearchParams(location.search);

const canvas = document.getElementById("application");
const graphicsDevice = await pc.createGraphicsDevice(canvas, { deviceTypes: [pc.DEVICETYPE_WEBGPU] });
const app = new pc.Application(canvas, { graphicsDevice });
app.setCanvasFillMode(pc.FILLMODE_FILL_WINDOW);
app.setCanvasResolution(pc.RESOLUTION_AUTO);
app.scene.ambientLight = new pc.Color(0.2, 0.2, 0.25);
app.start();

function add(name, component, settings, position) {
  const entity = new pc.Entity(query.has("renamed") ? `level-${name}` : name);
  entity.addComponent(component, settings);
  entity.setPosition(...position);
  app.root.addChild(entity);
  return entity;
}

function material(settings) {
  const made = Object.assign(new pc.StandardMaterial(), settings);
  made.update();
  return made;
}

const camera = add("camera", "camera", { clearColor: new pc.Color(0.3, 0.4, 0.6), farClip: 40 }, [4, 4, 7]);
camera.lookAt(0, 0.5, 0);

const shadowResolution = Number(query.get("shadow") ?? 512);
const sunlight = { type: "directional", castShadows: true, shadowResolution, shadowDistance: 16, shadowBias: 0.2, normalOffsetBias: 0.05 };
add("sun", "light", sunlight, [0, 0, 0]).setEulerAngles(45, 60, 0);
add("lamp", "light", { type: "omni", color: new pc.Color(1, 0.5, 0.2), range: 5, intensity: 2 }, [-1.5, 1, 1.5]);

const stone = material({ diffuse: new pc.Color(0.7, 0.7, 0.65) });
add("ground", "render", { type: "plane", material: stone }, [0, 0, 0]).setLocalScale(10, 1, 10);
for (let index = 0; index < 8; index++) {
  const position = [3 * Math.cos(index * 0.785), 1, 3 * Math.sin(index * 0.785)];
  add(`pillar${index}`, "render", { type: "cylinder", material: stone }, position).setLocalScale(0.4, 2, 0.4);
}

const paint = { diffuse: new pc.Color(0.9, 0.2, 0.2), emissive: new pc.Color(0.6, 0.1, 0) };
const glass = { useMetalness: true, useDynamicRefraction: true, refraction: 1, thickness: 0.5, blendType: pc.BLEND_NORMAL };
if (query.has("glass")) camera.camera.requestSceneColorMap(true);
const box = add("box", "render", { type: "box", material: material(query.has("glass") ? glass : paint) }, [0, 1.2, 0]);

if (query.has("effects")) {
  const frame = new pc.CameraFrame(app, camera.camera);
  frame.bloom.intensity = 0.05;
  frame.bloom.blurLevel = 4;
  frame.vignette.intensity = 0.8;
  frame.update();
}

app.on("update", (seconds) => box.rotate(10 * seconds, 20 * seconds, 30 * seconds));
