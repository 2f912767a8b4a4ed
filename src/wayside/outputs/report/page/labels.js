// Placing the map's labels where they cover neither a road, an asset nor each other.
"use strict";

const MASK_CELL_PX = 4, LABEL_HEIGHT_PX = 14, ROAD_CLEARANCE_PX = 12;
const LABEL_DISTANCES_PX = [20, 36, 56], LABEL_DIRECTIONS = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, 1], [1, 1], [-1, -1]];

// A coarse bitmap of what is drawn. `paths` and `points`, each [x, y], are in pixels.
class OccupancyMask {
  constructor(width, height, paths, points) {
    [this.columnCount, this.rowCount] = [width, height].map((length) => Math.max(Math.ceil(length / MASK_CELL_PX), 1));
    const context = new OffscreenCanvas(this.columnCount, this.rowCount).getContext("2d", { willReadFrequently: true });
    context.scale(1 / MASK_CELL_PX, 1 / MASK_CELL_PX);
    context.lineWidth = ROAD_CLEARANCE_PX;
    for (const path of paths) context.stroke(path);
    for (const [x, y] of points) context.fillRect(x - ROAD_CLEARANCE_PX / 2, y - ROAD_CLEARANCE_PX / 2, ROAD_CLEARANCE_PX, ROAD_CLEARANCE_PX);
    this.cells = new Uint32Array(context.getImageData(0, 0, this.columnCount, this.rowCount).data.buffer);
  }

  // Marks the rectangle as occupied, if it is free and within the map. Returns whether it was.
  claim(rectangle) {
    const [left, top, right, bottom] = rectangle.map((edge) => Math.floor(edge / MASK_CELL_PX));
    if (left < 0 || top < 0 || right >= this.columnCount || bottom >= this.rowCount) return false;
    const rows = Array.from({ length: bottom - top + 1 }, (_, index) => this.cells.subarray((top + index) * this.columnCount + left, (top + index) * this.columnCount + right + 1));
    if (rows.some((row) => row.some(Boolean))) return false;
    for (const row of rows) row.fill(1);
    return true;
  }
}

// Draws `text` in the nearest free position around (x, y), with a leader line. Without one, it draws nothing.
function drawLabel(context, mask, text, x, y) {
  const { width } = context.measureText(text);
  for (const distancePx of LABEL_DISTANCES_PX) {
    for (const [across, down] of LABEL_DIRECTIONS) {
      const [endX, endY] = [x + across * distancePx, y + down * distancePx], left = endX + (across - 1) * width / 2 + 3 * across, middleY = endY + down * LABEL_HEIGHT_PX / 2;
      if (!mask.claim([left, middleY - LABEL_HEIGHT_PX / 2, left + width, middleY + LABEL_HEIGHT_PX / 2])) continue;
      Object.assign(context, { lineWidth: 1, strokeStyle: "#1b2127", fillStyle: "#1b2127", textBaseline: "middle" }).stroke(new Path2D(`M${x} ${y}L${endX} ${endY}`));
      context.fillRect(x - 2, y - 2, 4, 4);
      Object.assign(context, { lineWidth: 3, strokeStyle: "#fff" }).strokeText(text, left, middleY);
      context.fillText(text, left, middleY);
      return;
    }
  }
}
