// A ring of spheres over a ground that takes their shadows.
// The query chooses: instanced, glow, segments=COUNT, cascades, snapshot.

/* global BABYLON */

const query = new URLSearchParams(location.search);

const engine = new BABYLON.WebGPUEngine(document.getElementById("renderCanvas"), { antialias: true });
await engine.initAsync();

const scene = new BABYLON.Scene(engine);
const camera = new BABYLON.ArcRotateCamera("camera", -1.2, 1.1, 11, BABYLON.Vector3.Zero(), scene);
camera.maxZ = 40;
new BABYLON.HemisphericLight("sky", BABYLON.Vector3.Up(), scene).intensity = 0.4;
const sun = new BABYLON.DirectionalLight("sun", new BABYLON.Vector3(-1, -2, 1), scene);
sun.position = new BABYLON.Vector3(5, 10, -5);
const shadows = query.has("cascades") ? new BABYLON.CascadedShadowGenerator(256, sun) : new BABYLON.ShadowGenerator(512, sun);
shadows.usePercentageCloserFiltering = true;

const sign = new BABYLON.DynamicTexture("sign", 128, scene, true);
sign.drawText("ground", 10, 70, "bold 28px sans-serif", "#264", "#9c9");
const ground = BABYLON.MeshBuilder.CreateGround("ground", { width: 10, height: 10 }, scene);
ground.material = new BABYLON.StandardMaterial("grass", scene);
ground.material.diffuseTexture = sign;
ground.receiveShadows = true;

const metal = new BABYLON.PBRMaterial("metal", scene);
metal.albedoColor = new BABYLON.Color3(0.8, 0.3, 0.2);
metal.metallic = 0.2;
metal.roughness = 0.5;
const segments = Number(query.get("segments") ?? 24);
const sphere = BABYLON.MeshBuilder.CreateSphere("sphere", { diameter: 0.8, segments }, scene);
sphere.material = metal;
for (let index = 0; index < 20; index++) {
  const copy = () => (query.has("instanced") ? sphere.createInstance(`sphere${index}`) : sphere.clone(`sphere${index}`));
  const mesh = index === 0 ? sphere : copy();
  mesh.position = new BABYLON.Vector3(3.5 * Math.cos(index * 0.314), 0.8, 3.5 * Math.sin(index * 0.314));
  shadows.addShadowCaster(mesh);
}

const box = BABYLON.MeshBuilder.CreateBox("box", { size: 2 }, scene);
box.position.y = 1.5;
box.material = new BABYLON.StandardMaterial("lamp", scene);
box.material.emissiveColor = new BABYLON.Color3(0.2, 0.5, 1);
shadows.addShadowCaster(box);

if (query.has("glow")) new BABYLON.GlowLayer("glow", scene, { mainTextureFixedSize: 128 }).intensity = 1.5;
if (query.has("snapshot")) scene.executeWhenReady(() => (engine.snapshotRendering = true));

engine.runRenderLoop(() => {
  box.rotation.y += engine.getDeltaTime() / 1000;
  scene.render();
});
