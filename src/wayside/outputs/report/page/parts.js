// Small parts of every screen. Whatever goes into a template becomes text, so users' names are never read as markup.
"use strict";

const html = htm.bind(preact.h);
const { useEffect, useLayoutEffect, useMemo, useRef, useState } = preactHooks;

// What the report and the app do differently. Each fills it in.
const host = { screens: {}, usualList: "all" };
const redraw = () => preact.render(html`<${host.Root} />`, document.getElementById("root"));

// Keys come faster than answers, so each task waits for the one before it.
const turns = { last: Promise.resolve(), waiting: 0 };
function inTurn(task) {
  turns.waiting += 1;
  turns.last = turns.last.then(task).catch((error) => say(error.message, true)).finally(() => {
    turns.waiting -= 1;
    redraw();
  });
  return turns.last;
}

const message = { text: "", failed: false };
function say(text, failed = false) {
  Object.assign(message, { text, failed, screen: view.screen });
  redraw();
}

const Badge = ({ status }) => html`<span class="badge ${status}">${spaced(status)}</span>`;
const Field = ({ label, children, ...rest }) => html`<label class="field" ...${rest}><span>${label}</span>${children}</label>`;
const Empty = ({ children }) => html`<p class="empty">${children}</p>`;

function Choice({ options, value, choose, ...rest }) {
  return html`<select value=${value ?? ""} onChange=${({ target }) => choose(target.value, target)} ...${rest}>
    ${options.map(([own, text]) => html`<option value=${own}>${text}</option>`)}</select>`;
}

// On a phone each row becomes a card, whose cells carry their column's title.
function Table({ label, columns, rows }) {
  return html`<div class="table" role="group" aria-label=${label} tabindex="0"><table>
    <thead><tr>${columns.map((title) => html`<th scope="col">${title}</th>`)}</tr></thead>
    <tbody>${rows.map((cells) => html`<tr>${cells.map((cell, at) => html`<td data-title=${columns[at]}><div>${cell}</div></td>`)}</tr>`)}</tbody>
  </table></div>`;
}

const TABLE_PAGE_SIZE = 30;

// A table of any length. `format` returns the cells of one of `items`.
function LongTable({ label, columns, items, format }) {
  const [count, setCount] = useState(TABLE_PAGE_SIZE), nextCount = Math.min(items.length, 10 * count);
  return html`<${Table} label=${label} columns=${columns} rows=${items.slice(0, count).map(format)} />
    ${items.length > count && html`<p><button onClick=${() => setCount(nextCount)}>Show ${nextCount < items.length ? `${figure(nextCount)} of` : "all"} ${figure(items.length)}</button></p>`}`;
}

function useSize(ref) {
  const [size, setSize] = useState([0, 0]);
  useLayoutEffect(() => {
    const node = ref.current, measure = () => setSize((old) => (old[0] === node.clientWidth && old[1] === node.clientHeight ? old : [node.clientWidth, node.clientHeight]));
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(node);
    return () => observer.disconnect();
  }, []);
  return size;
}

// Gives a canvas's context, cleared and sharp on a dense screen.
function blank(canvas, width, height) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return pen;
}

const tones = new Map();
function toneOf(name) {
  if (!tones.has(name)) {
    const sample = document.body.appendChild(Object.assign(document.createElement("i"), { className: name }));
    const style = getComputedStyle(sample);
    tones.set(name, style.getPropertyValue("--fill") || style.getPropertyValue("--tone"));
    sample.remove();
  }
  return tones.get(name);
}

// Pointer handlers. `pinch` gets the factor and the middle, `drag` the way moved, and `tap` the event.
function useGestures({ drag, pinch, tap }) {
  const held = useRef({ pointers: new Map(), moved: 0 }).current, { pointers } = held;
  const lift = (event) => pointers.delete(event.pointerId);
  return {
    onPointerDown(event) {
      if (event.button) return;
      if (!pointers.size) Object.assign(held, { moved: 0, start: event });
      event.currentTarget.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, event);
    },
    onPointerMove(event) {
      const last = pointers.get(event.pointerId), other = [...pointers.values()].find((each) => each !== last);
      if (!last) return;
      const apart = (first, second) => Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY);
      pointers.set(event.pointerId, event);
      held.moved += apart(event, last);
      if (other) pinch(apart(event, other) / (apart(last, other) || 1), { clientX: (event.clientX + other.clientX) / 2, clientY: (event.clientY + other.clientY) / 2 });
      else if (held.moved > 4) drag(event.clientX - last.clientX, event.clientY - last.clientY, held.start, event);
    },
    onPointerUp: (event) => lift(event) && held.moved <= 4 && tap?.(event),
    onPointerCancel: lift,
  };
}

// A short account of the asset that is picked on the map or in the diagram.
function Picked({ asset }) {
  return html`<a href=${address({ ...NO_SCREEN_STATE, screen: "assets", asset: asset.key, show: view.show ?? "all" })}>${nameOf(asset)} ${asset.title}</a>
    ${" "}<${Badge} status=${asset.status} /> ${listOf(placeOf(asset), asset.since && `since ${asset.since}`, formatJob(asset))}`;
}
