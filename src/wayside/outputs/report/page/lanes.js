// Drawing the straight-line diagram. A row is a road seen from above: the left verge over its line, the right under it.
"use strict";

const LABELS_PX = 88, AXIS_PX = 26, TICKS_APART_PX = 80, DRIVEN_BIN_M = 50;
// The letters of weeks.py, each outweighing those before it where they share a pixel.
const WEEKLY = { p: "present", u: "unseen", h: "hidden", r: "replaced", o: "overgrown", l: "leaning", d: "damaged", m: "missing" };
const AS_WEEKLY = { ok: "sound", new: "sound", unconfirmed: "hidden", retired: "unseen" };
const CODES = Object.keys(WEEKLY), FIRST_FAULT = CODES.indexOf("o");

// Without GPS the assets stand in driving order, one step apart.
const alongOf = (asset, isMetric) => (isMetric ? asset.chainage_m : asset.order);

function runsOf(asset) {
  if (asset.runs?.of !== asset.weeks) {
    const runs = [];
    for (let at = 0, text = asset.weeks; at < text.length;) {
      const code = CODES.indexOf(text[at]), start = ++at;
      while (text[at] >= "0" && text[at] <= "9") at += 1;
      runs.push(code, Number(text.slice(start, at)));
    }
    asset.runs = { of: asset.weeks, runs };
  }
  return asset.runs.runs;
}

// Returns a function that tells whether a pass went by a chainage in a week, by the verdicts on the `assets` around it.
function createDrivenLookup(assets) {
  const weeksByBin = new Map(), getBin = (metres) => Math.floor(metres / DRIVEN_BIN_M);
  for (const asset of assets.some((each) => !each.asset_id) ? assets : []) {
    if (asset.chainage_m === null) continue;
    const bin = getBin(asset.chainage_m), runs = runsOf(asset);
    if (!weeksByBin.has(bin)) weeksByBin.set(bin, new Uint8Array(board.weeks.length));
    for (let index = 0, week = 0; index < runs.length; week += runs[index + 1], index += 2) if (runs[index] >= 0) weeksByBin.get(bin).fill(1, week, week + runs[index + 1]);
  }
  return (metres, week) => [-1, 0, 1].some((offset) => weeksByBin.get(getBin(metres) + offset)?.[week]);
}

function scaleOf([low, high], width) {
  const length = width - LABELS_PX - 12;
  return { x: (along) => LABELS_PX + (along - low) / (high - low) * length, along: (x) => low + (x - LABELS_PX) / length * (high - low), perPixel: (high - low) / length };
}

// A fault is also a wider and longer bar, so that it does not rest on colour alone.
function bar(pen, x, line, isLeft, half, width, isFault) {
  const length = (half - 2) * (isFault ? 1 : 0.55), wide = isFault ? Math.max(width + 1, 3) : width;
  pen.fillRect(x - Math.floor(wide / 2), isLeft ? line - 1 - length : line + 1, wide, length);
}

function cursorAt(pen, x, height) {
  pen.fillStyle = "#fff1bd";
  if (x >= LABELS_PX) pen.fillRect(x - 7, 0, 14, height);
}

const barWidth = (assets, width) => clamp(Math.floor(width / (assets.length || 1) / 2), 1, 6);

// The kilometres, the coverage, and each asset's status now.
function drawHead(canvas, { assets, range, width, isMetric, road, cursor }) {
  const half = 26, line = AXIS_PX + half, pen = blank(canvas, width, line + half), { x, perPixel } = scaleOf(range, width);
  if (cursor) cursorAt(pen, x(alongOf(cursor, isMetric)), line + half);
  const step = [10, 20, 50, ...MARK_STEPS_M].find((each) => each / perPixel > TICKS_APART_PX) ?? 5e5;
  Object.assign(pen, { fillStyle: "#1b2127", textBaseline: "middle", textAlign: "center" });
  for (let along = Math.ceil(range[0] / step) * step; isMetric && along <= range[1]; along += step) {
    pen.fillRect(x(along), AXIS_PX - 7, 1, 6);
    pen.fillText(step < 1000 ? chainage(along) : along / 1000, Math.min(x(along), width - 26), 10);
  }
  pen.textAlign = "left";
  for (const [text, y] of [[isMetric ? "km" : "In order", 10], ["Now", line]]) pen.fillText(text, 8, y);
  Object.assign(pen, { fillStyle: "#5c6670", textAlign: "right" });
  for (const [text, y] of [["left", line - 13], ["right", line + 13]]) pen.fillText(text, LABELS_PX - 10, y);
  pen.fillRect(LABELS_PX, line - 0.5, width - LABELS_PX - 12, 1);
  for (const piece of board.coverage.filter((each) => each.road === road && each.from !== null && isUndriven(each))) {
    const [start, end] = [piece.from, piece.from + piece.length].map((along) => x(clamp(along, ...range)));
    pen.fillStyle = COVERS[piece.cover][1].color;
    pen.fillRect(start, line - 2, end - start, 4);
  }
  const thickness = barWidth(assets, width);
  for (const asset of assets.toSorted((a, b) => STATUSES.indexOf(b.status) - STATUSES.indexOf(a.status))) {
    pen.fillStyle = toneOf(AS_WEEKLY[asset.status] ?? asset.status);
    bar(pen, Math.round(x(alongOf(asset, isMetric))), line, asset.side === "left", half, thickness, FAULTS.includes(asset.status));
  }
}

// `weeks` are the numbers of those to draw, from the top.
function drawWeeks(canvas, { assets, range, width, isMetric, cursor, wasDriven }, weeks, half) {
  const height = 2 * half * weeks.length, pen = blank(canvas, width, height), { x } = scaleOf(range, width), count = board.weeks.length;
  const worst = new Int8Array(2 * width * count).fill(-1), thickness = barWidth(assets, width), unchecked = new Set();
  for (const asset of assets) {
    const runs = runsOf(asset), firstCell = (2 * Math.round(x(alongOf(asset, isMetric))) + (asset.side === "left")) * count;
    // A register row has no verdict from a pass that was audited before the register came, or that had no view of it.
    for (const week of asset.asset_id ? [] : weeks) if (worst[firstCell + week] < 0 && wasDriven(asset.chainage_m, week)) unchecked.add(firstCell + week);
    for (let at = 0, cell = firstCell; at < runs.length; at += 2) {
      for (const end = cell + runs[at + 1]; cell < end; cell++) worst[cell] = Math.max(worst[cell], runs[at]);
    }
  }
  for (const cell of unchecked) if (worst[cell] < 0) worst[cell] = CODES.indexOf("u");
  weeks.forEach((_, row) => row % 2 && Object.assign(pen, { fillStyle: "#f5f6f7" }).fillRect(0, 2 * half * row, width, 2 * half));
  if (cursor) cursorAt(pen, x(alongOf(cursor, isMetric)), height);
  weeks.forEach((week, row) => {
    const line = (2 * row + 1) * half;
    Object.assign(pen, { fillStyle: "#1b2127", textBaseline: "middle" }).fillText(board.weeks[week], 8, line, LABELS_PX - 14);
    Object.assign(pen, { fillStyle: "#b7bec5" }).fillRect(LABELS_PX, line - 0.5, width - LABELS_PX - 12, 1);
    CODES.forEach((letter, code) => {
      pen.fillStyle = code ? toneOf(WEEKLY[letter]) : toneOf("sound");
      for (let cell = 0; cell < 2 * width; cell++) if (worst[cell * count + week] === code) bar(pen, cell >> 1, line, cell % 2, half, thickness, code >= FIRST_FAULT);
    });
  });
}
