// Two pictures side by side, each centred on the asset, which zoom and move as one.
"use strict";

const MOST_ZOOM = 10, ZOOM_STEP = 1.5;
const UNZOOMED = { factor: 1, across: 0, down: 0 };
const middle = (box) => (box ? [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2] : [0.5, 0.5]);

// Gives it once it can be shown, so that no correction is made on a picture that is still to come.
async function loaded(src, box = null, inPixels = false) {
  const image = Object.assign(new Image(), { src });
  if (!await image.decode().then(() => true, () => false)) return null;
  const size = [image.naturalWidth, image.naturalHeight];
  return { src, size, image, box: box && inPixels ? box.map((edge, at) => edge / size[at % 2]) : box };
}

// Boxes and places are in shares of the picture. `span` is the share of its height that is shown at first.
function framing({ size, box, span, isLevel }, pane, zoom) {
  const whole = Math.min(pane[0] / size[0], pane[1] / size[1]), anchor = middle(isLevel ? null : box);
  const usual = box ? Math.max(pane[1] / size[1] / (span || clamp(2.2 * (box[3] - box[1]), 0.36, 1)), whole) : whole, maxScale = Math.max(MOST_ZOOM * whole, 2 * usual);
  const scale = clamp(usual * zoom.factor, whole, maxScale), shown = size.map((length) => length * scale);
  const centre = [zoom.across, zoom.down].map((shift, at) => {
    const half = Math.min(pane[at] / shown[at] / 2, 0.5);
    return clamp(anchor[at] + shift, half, 1 - half);
  });
  return { whole, usual, maxScale, scale, shown, anchor, centre };
}

// A vertical line through the foot of `box`, a third taller than it.
function PlumbLine({ box, label }) {
  const style = { left: `${50 * (box[0] + box[2])}%`, bottom: `${100 * (1 - box[3])}%`, height: `${133 * (box[3] - box[1])}%` };
  return html`<div class="plumb" style=${style}>${label && html`<b>${label}</b>`}</div>`;
}

// While `mark` is given, a drag draws a box and does not move the picture. With `plumb`, its label, a level view has a plumb line for its box.
function Pane({ picture, label, tone, zoom, setZoom, marked, mark, plumb, tag, tap }) {
  const node = useRef(), pane = useSize(node), frame = picture && pane[0] > 0 && framing(mark ? { size: picture.size } : picture, pane, zoom);
  const placeAt = ({ clientX, clientY }) => {
    const { left, top } = node.current.getBoundingClientRect();
    return [clientX - left, clientY - top].map((pixel, at) => frame.centre[at] + (pixel - pane[at] / 2) / frame.shown[at]);
  };
  const show = (scale, centre) => setZoom({ factor: scale / frame.usual, across: centre[0] - frame.anchor[0], down: centre[1] - frame.anchor[1] });
  const pinch = (factor, event) => {
    const scale = clamp(frame.scale * factor, frame.whole, frame.maxScale);
    show(scale, placeAt(event).map((fixed, at) => fixed + (frame.centre[at] - fixed) * frame.scale / scale));
  };
  const move = (...way) => show(frame.scale, frame.centre.map((share, at) => share - way[at] / frame.shown[at]));
  const draw = (start, end) => {
    const corners = [start, end].map((event) => placeAt(event).map((share) => clamp(share, 0, 1)));
    mark([Math.min, Math.max].flatMap((pick) => [0, 1].map((at) => pick(corners[0][at], corners[1][at]))));
  };
  const gestures = useGestures({ pinch, tap, drag: (across, down, start, end) => (mark ? draw(start, end) : move(across, down)) });
  const onWheel = (event) => {
    event.preventDefault();
    pinch(Math.exp(-event.deltaY / 400), event);
  };
  const onKeyDown = (event) => {
    const way = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] }[event.key];
    if (!way || !event.shiftKey || mark) return;
    event.preventDefault();
    event.stopPropagation();
    move(...way);
  };
  const outline = (box, sort) => box && html`<div class="box ${sort}" style=${{ inset: [box[1], 1 - box[2], 1 - box[3], box[0]].map((share) => `${100 * share}%`).join(" ") }} />`;
  const style = frame && Object.fromEntries([["left", "width"], ["top", "height"]].flatMap(([edge, length], at) => (
    [[edge, `${pane[at] / 2 - frame.centre[at] * frame.shown[at]}px`], [length, `${frame.shown[at]}px`]])));
  return html`<div class="pane ${tone} ${mark ? "marking" : ""} ${zoom.factor > 1 ? "zoomed" : ""}" ref=${node} tabindex="0" role="group" aria-label=${label}
      ...${frame && { ...gestures, onWheel, onKeyDown, onDblClick: (event) => pinch(ZOOM_STEP ** 2, event) }}>
    ${frame ? html`<div class="stage" style=${style}><img src=${picture.src} alt=${label} draggable=${false} />
      ${picture.isLevel && plumb !== undefined ? html`<${PlumbLine} box=${picture.box} label=${plumb} />` : outline(mark ? marked : picture.box, "")}</div>` : html`<p>No picture</p>`}
    ${tag && html`<span class="tag">${tag}</span>`}
  </div>`;
}
