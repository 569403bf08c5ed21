// Where a plot's labels stand. It is worked out once for the whole film, so no label ever moves.

const [LINE, CELL] = [16, 2]; // pixels: a line of text, and a square of the map of ink

/** Spans and moments are named in lanes above the plot, as many as keep the names apart. */
function laneLabels({ painter, box, x }, layers) {
  const [labels, lanes] = [[], []];
  for (const layer of layers.filter((one) => one.label && /Stretch|Moment/.test(one.kind))) {
    const since = layer.start ?? layer.x;
    const width = Math.min(painter.measure(layer.label), box.right - box.left - 8);
    const at = clamp(x(since), box.left, box.right);
    const lefts = layer.kind === "Moment" ? [at + 4, at - 4 - width] : [at + 4];
    const inside = lefts.filter((left) => left >= box.left && left + width <= box.right);
    if (!inside.length) inside.push(box.right - width);
    const fits = (lane) => (left) => lane.every(([l, r]) => left > r + 6 || left + width < l - 6);
    let row = lanes.findIndex((lane) => inside.some(fits(lane)));
    if (row < 0) row = lanes.push([]) - 1;
    const left = inside.find(fits(lanes[row]));
    lanes[row].push([left, left + width]);
    const y = box.top + (row + 0.5) * LINE;
    labels.push({ words: layer.label, left, y, width, since: layer.whole ? -Infinity : since });
  }
  return { labels, height: lanes.length * LINE };
}

/** The squares of a plot in which something is drawn. */
class Ink {
  constructor(box) {
    this.box = box;
    this.across = Math.ceil((box.right - box.left) / CELL) + 1;
    this.squares = new Uint8Array(this.across * (Math.ceil((box.bottom - box.top) / CELL) + 1));
  }

  each(left, top, right, bottom, visit) {
    const { box } = this;
    if (right < box.left || left > box.right || bottom < box.top || top > box.bottom) return;
    const column = (x) => Math.floor((clamp(x, box.left, box.right) - box.left) / CELL);
    const row = (y) => Math.floor((clamp(y, box.top, box.bottom) - box.top) / CELL);
    const [first, last, lowest] = [column(left), column(right), row(bottom)];
    for (let r = row(top); r <= lowest; r++) {
      for (let c = first; c <= last; c++) visit(r * this.across + c);
    }
  }

  fill(left, top, right, bottom) {
    this.each(left, top, right, bottom, (at) => (this.squares[at] = 1));
  }

  trace(points) {
    for (let i = 1; i < points.length; i++) {
      const [[x0, y0], [x1, y1]] = [points[i - 1], points[i]];
      const pieces = Math.ceil((x1 - x0) / CELL) || 1;
      for (let piece = 0; piece < pieces; piece++) {
        const [from, to] = [piece, piece + 1].map((n) => y0 + ((y1 - y0) * n) / pieces);
        const left = x0 + ((x1 - x0) * piece) / pieces;
        this.fill(left, Math.min(from, to), left + (x1 - x0) / pieces, Math.max(from, to));
      }
    }
  }

  isClear(left, top, right, bottom) {
    let sum = 0;
    this.each(left, top, right, bottom, (at) => (sum += this.squares[at]));
    return sum === 0;
  }
}

function inkOf(view, layers) {
  const { box, y } = view;
  const ink = new Ink(box);
  for (const layer of layers) {
    const paths = { Line: [layer.y], Range: [layer.lower, layer.upper] }[layer.kind] ?? [];
    for (const run of paths.flatMap((heights) => runsUntil(view, layer, heights))) ink.trace(run);
    if (layer.kind === "Rule") ink.fill(box.left, y(layer.y), box.right, y(layer.y));
    if (layer.kind === "Marker") {
      const [left, top] = markerAt(view, layer);
      ink.fill(left - 5, top - 5, left + 5, top + 5);
    }
  }
  return ink;
}

/** The places that a label of this width could take, as [left, middle], the best first. */
function placesFor(view, layer, width) {
  const { box, y } = view;
  const outward = (at) => (at < (box.top + box.bottom) / 2 ? -1 : 1);
  const lefts = [];
  for (let left = box.left + 6; left + width <= box.right; left += 12) lefts.push(left);
  const along = (...heights) => heights.flatMap((at) => lefts.map((left) => [left, at]));
  if (layer.kind === "Zone") {
    return along((Math.max(y(layer.upper), box.top) + Math.min(y(layer.lower), box.bottom)) / 2);
  }
  if (layer.kind === "Rule") {
    const at = y(layer.y);
    return along(at + 11 * outward(at), at - 11 * outward(at));
  }
  const [x, at] = markerAt(view, layer);
  return [13, 0, -13, 29, -29, 45, -45].flatMap((gap) =>
    [x + 10, x - 10 - width].map((left) => [left, at + gap * outward(at)]),
  );
}

/** Each label takes the first place that is clear. Those that find none are `unplaced`. */
function placeLabels(view, layers) {
  const { painter, box, film } = view;
  const named = layers.filter((one) => one.label && /Rule|Zone|Marker/.test(one.kind));
  const ink = named.length && inkOf({ ...view, now: film.end }, layers);
  const [labels, unplaced] = [[], []];
  // A marker has the fewest places, so it chooses first.
  for (const layer of named.toSorted((a, b) => (b.kind === "Marker") - (a.kind === "Marker"))) {
    const width = Math.min(painter.measure(layer.label), box.right - box.left - 12);
    const place = placesFor(view, layer, width)
      .map(([left, y]) => [left, clamp(y, box.top + 7, box.bottom - 7)])
      .filter(([left]) => left >= box.left && left + width <= box.right)
      .find(([left, y]) => ink.isClear(left - 2, y - 6, left + width + 2, y + 6));
    if (!place) {
      unplaced.push(layer);
      continue;
    }
    const [left, y] = place;
    ink.fill(left - 2, y - 6, left + width + 2, y + 6);
    const since = layer.kind === "Marker" && !layer.whole ? layer.x : -Infinity;
    labels.push({ words: layer.label, left, y, width, since });
  }
  return { labels, unplaced };
}
