// A map with its own canvas for the points. As Leaflet's markers, a network's 50,000 would take seconds.
"use strict";

const MARK_STEPS_M = [100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000, 200_000], MARKS_APART_PX = 90, PICKED_WITHIN_PX = 18;

// Returns the parts of `lines` within `bounds`, in pixels. Dashing all of a road would take seconds at a close zoom.
function createClippedPath(lines, toPixels, bounds) {
  const path = new Path2D();
  let last = null;
  for (const points of lines.map((line) => line.map(toPixels))) {
    for (let index = 1; index < points.length; index++) {
      const segment = L.LineUtil.clipSegment(points[index - 1], points[index], bounds);
      if (!segment) continue;
      if (!last || last.distanceTo(segment[0]) > 0.5) path.moveTo(segment[0].x, segment[0].y);
      last = segment[1];
      path.lineTo(last.x, last.y);
    }
  }
  return path;
}

// A dot has lat, lon, tone, radius, and `hollow` if it is only expected. Later ones lie on top.
class DotMap {
  constructor(node) {
    this.map = L.map(node, { zoomAnimation: false, minZoom: 1, maxZoom: 21, zoomSnap: 0.25 }).setView([0, 0], 1);
    this.map.attributionControl.setPrefix(false);
    L.control.scale({ imperial: false }).addTo(this.map);
    this.canvas = this.map.createPane("dots").appendChild(document.createElement("canvas"));
    Object.assign(this, { dots: [], marks: [], lineGroups: [], ring: null });
    this.map.on("move resize viewreset", () => this.requestDraw());
  }

  // Each of `groups` is a list of lines of [lat, lon], with their style. Leaflet's own canvas would be blank on paper.
  setLines(groups) {
    this.lineGroups = groups.map(([lines, style]) => ({ style, lines: lines.map((line) => line.map((point) => this.map.project(point, 0))) }));
    this.requestDraw();
  }

  set(dots, marks = []) {
    const projected = (each) => Object.assign(each, this.map.project([each.lat, each.lon], 0));
    this.dots = dots.map(projected);
    this.marks = marks.map(([lat, lon, metres, road]) => projected({ lat, lon, metres, road }));
    this.requestDraw();
  }

  fit(places, closest = 19) {
    if (places.length) this.map.fitBounds(L.latLngBounds(places), { padding: [36, 36], maxZoom: closest, animate: false });
  }

  // Takes the size of the paper, and keeps in it the part of the roads that is in view. Returns a function that undoes this.
  resizeForPrint() {
    const { map } = this, centre = map.getCenter(), zoom = map.getZoom(), bounds = map.getBounds();
    const visible = [...this.dots, ...this.lineGroups.flatMap(({ lines }) => lines.flat())].map((point) => map.unproject([point.x, point.y], 0)).filter((point) => bounds.contains(point));
    const resize = (isPrinting) => {
      map.getContainer().classList.toggle("printing", isPrinting);
      map.invalidateSize({ animate: false });
    };
    resize(true);
    map.setView(centre, zoom, { animate: false });
    if (!visible.every((point) => map.getBounds().contains(point))) this.fit(visible, zoom);
    this.draw();
    return () => {
      resize(false);
      map.setView(centre, zoom, { animate: false });
    };
  }

  onScreen() {
    const scale = 2 ** this.map.getZoom(), corner = this.map.getPixelBounds().min;
    return [(each) => each.x * scale - corner.x, (each) => each.y * scale - corner.y];
  }

  nearest(point, within = PICKED_WITHIN_PX) {
    const [x, y] = this.onScreen();
    let best = null;
    for (const dot of this.dots) {
      const away = Math.hypot(x(dot) - point.x, y(dot) - point.y) - dot.radius;
      if (away <= within) [best, within] = [dot, away];
    }
    return best;
  }

  // Opening the map changes its lines, its dots and its view in one go, so it is drawn once after them all.
  requestDraw() {
    if (this.isDrawPending) return;
    this.isDrawPending = true;
    queueMicrotask(() => this.isDrawPending && this.draw());
  }

  remove() {
    this.isDrawPending = false;
    this.map.off("move resize viewreset").remove();
  }

  draw() {
    this.isDrawPending = false;
    const { x: width, y: height } = this.map.getSize(), pen = blank(this.canvas, width, height), [x, y] = this.onScreen();
    const shows = (each) => x(each) > -20 && x(each) < width + 20 && y(each) > -20 && y(each) < height + 20;
    const metresPerPixel = 156_543 * Math.cos(this.map.getCenter().lat * Math.PI / 180) / 2 ** this.map.getZoom();
    const size = clamp(1.2 - Math.log10(metresPerPixel) / 3, 0.5, 1), taken = new Map();
    L.DomUtil.setPosition(this.canvas, this.map.containerPointToLayerPoint([0, 0]));
    const paths = this.lineGroups.map(({ lines, style }) => {
      const path = createClippedPath(lines, (point) => L.point(x(point), y(point)), L.bounds([-20, -20], [width + 20, height + 20]));
      pen.setLineDash(style.dashArray?.split(" ") ?? []);
      Object.assign(pen, { strokeStyle: style.color, lineWidth: style.weight, lineCap: style.lineCap ?? "round", lineJoin: "round" }).stroke(path);
      return path;
    });
    pen.setLineDash([]);
    for (const dot of this.dots.filter(shows)) { // Of those that cover each other, only the top one is drawn.
      const cell = Math.round(x(dot) / 3) * 8192 + Math.round(y(dot) / 3);
      taken.delete(cell);
      taken.set(cell, dot);
    }
    for (const dot of taken.values()) {
      pen.beginPath();
      pen.arc(x(dot), y(dot), dot.radius * size, 0, 7);
      Object.assign(pen, { fillStyle: dot.hollow ? "#fff" : dot.tone, strokeStyle: dot.hollow ? dot.tone : "#fff", lineWidth: dot.hollow ? 2.5 : 1 }).fill();
      if (dot.hollow || size > 0.8 || dot.radius > 5) pen.stroke();
    }
    const step = MARK_STEPS_M.find((each) => each / metresPerPixel > MARKS_APART_PX) ?? MARK_STEPS_M.at(-1);
    const marks = this.marks.filter((each) => each.metres % step === 0 && shows(each)), toPixels = (point) => [x(point), y(point)];
    const mask = marks.length && new OccupancyMask(width, height, paths, [...taken.values()].map(toPixels));
    for (const mark of marks) drawLabel(pen, mask, `${mark.road} ${step < 1000 ? chainage(mark.metres) : `km ${mark.metres / 1000}`}`, x(mark), y(mark));
    if (!this.ring) return;
    const ring = this.map.latLngToContainerPoint(this.ring);
    pen.beginPath();
    pen.arc(ring.x, ring.y, 13, 0, 7);
    Object.assign(pen, { lineWidth: 2, strokeStyle: "#1b2127" }).stroke();
  }
}

// Gives the map once its element is there.
function useDotMap(node) {
  const [dots, setDots] = useState(null), size = useSize(node);
  useLayoutEffect(() => {
    const made = new DotMap(node.current);
    setDots(made);
    return () => made.remove();
  }, []);
  useLayoutEffect(() => { dots?.map.invalidateSize({ animate: false }); }, [dots, size]);
  return dots;
}
