// A small convolutional network that classifies a batch of pictures in each animation frame.
// The query chooses: unfused, activation=NAME, once.

/* global tf */

const query = new URLSearchParams(location.search);

await tf.setBackend("webgpu");
await tf.ready();

const activation = query.get("activation") ?? "relu";
const seeded = (seed) => tf.initializers.glorotUniform({ seed });
const model = tf.sequential();
function addConvolution(settings) {
  model.add(tf.layers.conv2d({ kernelSize: 3, ...settings, activation: query.has("unfused") ? undefined : activation }));
  if (query.has("unfused")) model.add(tf.layers.activation({ activation }));
  model.add(tf.layers.maxPooling2d({ poolSize: 2 }));
}
addConvolution({ inputShape: [28, 28, 1], filters: 8, kernelInitializer: seeded(1) });
addConvolution({ filters: 16, kernelInitializer: seeded(2) });
model.add(tf.layers.flatten());
model.add(tf.layers.dense({ units: 10, activation: "softmax", kernelInitializer: seeded(3) }));

const pictures = tf.randomUniform([8, 28, 28, 1], 0, 1, "float32", 4);

async function classify() {
  const scores = model.predict(pictures);
  document.getElementById("result").textContent = (await scores.data()).slice(0, 10).join(" ");
  scores.dispose();
  if (!query.has("once")) requestAnimationFrame(classify);
}
await classify();
