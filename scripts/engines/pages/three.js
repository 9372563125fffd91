// Crates on a chequered floor, under a sun that casts shadows.
// The query chooses: shadow=SIZE, instanced, bloom, crates=COUNT, glass, lamp, bundle, compressed, video.

import * as THREE from "three/webgpu";
import { pass } from "three/tsl";
import { bloom } from "three/addons/tsl/display/BloomNode.js";

const query = new URLSearchParams(location.search);

const renderer = new THREE.WebGPURenderer({ antialias: true });
renderer.setPixelRatio(devicePixelRatio);
renderer.setSize(innerWidth, innerHeight);
renderer.shadowMap.enabled = true;
renderer.toneMapping = THREE.ACESFilmicToneMapping;
document.body.append(renderer.domElement);
await renderer.init();

const scene = new THREE.Scene();
scene.background = new THREE.Color(0x203040);
const camera = new THREE.PerspectiveCamera(50, innerWidth / innerHeight, 0.5, 50);
camera.position.set(5, 6, 8);
camera.lookAt(0, 0, 0);

scene.add(new THREE.HemisphereLight(0xbbddff, 0x332211, 0.6));
const sun = new THREE.DirectionalLight(0xffffff, 3);
sun.position.set(-4, 8, 3);
sun.castShadow = true;
sun.shadow.mapSize.setScalar(Number(query.get("shadow") ?? 512));
sun.shadow.normalBias = 0.05;
scene.add(sun);

function chequers() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
  const context = canvas.getContext("2d");
  for (let square = 0; square < 64; square++) {
    context.fillStyle = (square + (square >> 3)) % 2 ? "#999" : "#bbb";
    context.fillRect((square % 8) * 8, (square >> 3) * 8, 8, 8);
  }
  return canvas;
}

function floorTexture() {
  if (query.has("compressed")) {
    const level = (side) => {
      const data = Uint8Array.from({ length: Math.ceil(side / 4) ** 2 * 8 }, () => Math.random() * 256);
      return { data, width: side, height: side };
    };
    const texture = new THREE.CompressedTexture([16, 8, 4, 2, 1].map(level), 16, 16, THREE.RGBA_S3TC_DXT1_Format);
    texture.needsUpdate = true;
    return texture;
  }
  if (query.has("video")) {
    const texture = new THREE.VideoFrameTexture();
    texture.setFrame(new VideoFrame(chequers(), { timestamp: 0 }));
    return texture;
  }
  return new THREE.CanvasTexture(chequers());
}

const map = floorTexture();
map.colorSpace = THREE.SRGBColorSpace;
const floor = new THREE.Mesh(new THREE.PlaneGeometry(12, 12), new THREE.MeshStandardMaterial({ map }));
floor.rotation.x = -Math.PI / 2;
floor.receiveShadow = true;
scene.add(floor);

const count = Number(query.get("crates") ?? 36);
const side = Math.ceil(Math.sqrt(count));
const geometry = new THREE.BoxGeometry(3 / side, 3 / side, 3 / side);
const material = new THREE.MeshStandardMaterial({ color: 0xcc7733, roughness: 0.6 });
const crates = Array.from({ length: count }, (_, index) => {
  const crate = new THREE.Mesh(geometry, material);
  crate.position.set(((index % side) / side - 0.4) * 7, 0.4, (Math.floor(index / side) / side - 0.4) * 7);
  crate.rotation.y = index;
  crate.castShadow = true;
  crate.updateMatrix();
  return crate;
});
if (query.has("instanced")) {
  const instances = new THREE.InstancedMesh(geometry, material, count);
  crates.forEach((crate, index) => instances.setMatrixAt(index, crate.matrix));
  instances.castShadow = true;
  scene.add(instances);
} else {
  scene.add((query.has("bundle") ? new THREE.BundleGroup() : new THREE.Group()).add(...crates));
}

const glass = new THREE.MeshPhysicalMaterial({ transmission: 1, thickness: 1, roughness: 0.3 });
const glowing = new THREE.MeshStandardMaterial({ color: 0x2266ff, emissive: 0x2266ff, emissiveIntensity: 4 });
const knot = new THREE.Mesh(new THREE.TorusKnotGeometry(0.8, 0.25), query.has("glass") ? glass : glowing);
knot.position.y = 2.2;
knot.castShadow = true;
scene.add(knot);

if (query.has("lamp")) {
  const lamp = new THREE.PointLight(0xffaa55, 30);
  lamp.position.set(2, 2, 2);
  lamp.castShadow = true;
  lamp.shadow.mapSize.setScalar(128);
  scene.add(lamp);
}

const effects = new THREE.RenderPipeline(renderer);
const colour = pass(scene, camera).getTextureNode("output");
effects.outputNode = colour.add(bloom(colour, 1, 0.4, 0.5));

renderer.setAnimationLoop((time) => {
  knot.rotation.y = time / 1000;
  if (query.has("bloom")) effects.render();
  else renderer.render(scene, camera);
});
