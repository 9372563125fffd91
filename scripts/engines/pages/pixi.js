// Spinning stars behind a round mask, and a caption.
// The query chooses: stars=COUNT, blur, overlay.

/* global PIXI */

const query = new URLSearchParams(location.search);

const app = new PIXI.Application();
await app.init({ preference: "webgpu", background: "#1099bb", resizeTo: window, antialias: true, useBackBuffer: query.has("overlay") });
document.body.append(app.canvas);

const texture = app.renderer.generateTexture(new PIXI.Graphics().star(0, 0, 5, 16).fill(0xffffff).stroke({ width: 2, color: 0 }));
const field = new PIXI.Container();
for (let index = 0; index < Number(query.get("stars") ?? 100); index++) {
  const star = new PIXI.Sprite(texture);
  star.anchor.set(0.5);
  star.position.set(Math.random() * app.screen.width, Math.random() * app.screen.height);
  star.tint = Math.floor(Math.random() * 0xffffff);
  field.addChild(star);
}
field.mask = new PIXI.Graphics().circle(app.screen.width / 2, app.screen.height / 2, app.screen.height / 2).fill(0xffffff);
if (query.has("blur")) field.filters = [new PIXI.BlurFilter({ strength: 6 })];

const banner = new PIXI.Graphics().roundRect(10, 10, 150, 50, 12).fill(0xde3249);
if (query.has("overlay")) banner.blendMode = "overlay";
const caption = new PIXI.Text({ text: "Stars", x: 30, y: 18, style: { fontSize: 28, fill: 0xffffff } });
app.stage.addChild(field, field.mask, banner, caption);

app.ticker.add(({ deltaTime }) => {
  for (const star of field.children) star.rotation += 0.05 * deltaTime;
});
