// A plot's layers. Each gets the view: its painter, box, scales and time.

/** The unbroken runs of a path up to `now`, as points on the screen. */
function runsUntil({ x, y, now }, layer, heights) {
  const count = layer.whole ? heights.length : countUpTo(layer.x, now);
  const runs = [[]];
  for (let i = 0; i < count; i++) {
    if (heights[i] === null) {
      runs.push([]);
      continue;
    }
    const [run, from] = [runs.at(-1), [x(layer.x[i]), y(heights[i])]];
    run.push(from);
    if (i + 1 === heights.length) break;
    const [next, tip] = [x(layer.x[i + 1]), i + 1 === count];
    if (layer.step) run.push([tip ? x(now) : next, from[1]]);
    else if (tip && heights[i + 1] !== null) {
      const share = (x(now) - from[0]) / (next - from[0]);
      run.push([x(now), from[1] + share * (y(heights[i + 1]) - from[1])]);
    }
  }
  return runs.filter((run) => run.length);
}

const through = (runs) => (path) => runs.forEach((run) => polyline(path, run));
const markerAt = ({ box, x, y }, layer) => [
  Math.max(x(layer.x), box.left),
  clamp(y(layer.y), box.top + 7, box.bottom - 7),
];

const LAYERS = {
  Line(view, layer) {
    const runs = runsUntil(view, layer, layer.y);
    view.painter.paint(through(runs), layer);
    if (runs.length && !layer.whole && !layer.dashed && view.now < layer.x.at(-1)) {
      const head = { symbol: "circle", colour: layer.colour };
      view.painter.shapes([runs.at(-1).at(-1)], 2 * layer.width, head);
    }
  },

  Range(view, layer) {
    const [lower, upper] = [layer.lower, layer.upper].map((side) => runsUntil(view, layer, side));
    const outlines = lower.map((run, i) => [...run, ...(upper[i] ?? []).toReversed()]);
    view.painter.paint(through(outlines), { colour: layer.colour, opacity: 0.18, fill: true });
    view.painter.paint(through([...lower, ...upper]), { colour: layer.colour });
  },

  Rule({ painter, box, y }, layer) {
    const at = y(layer.y);
    painter.line(box.left, at, box.right, at, { ...layer, width: layer.dashed ? 1 : 2 });
  },

  Zone({ painter, box, y }, layer) {
    const [top, bottom] = [Math.max(y(layer.upper), box.top), y(layer.lower)];
    painter.box(box.left, top, box.right - box.left, Math.max(0, bottom - top), layer.colour, 0.18);
  },

  Marker(view, layer) {
    const { painter, now, film } = view;
    if (layer.x > now && !layer.whole) return;
    const at = markerAt(view, layer);
    painter.shapes([at], 8, { symbol: "circle", colour: painter.background });
    painter.shapes([at], 6, film.verdicts[layer.verdict] ?? { symbol: "circle", colour: film.accent });
  },

  Moment({ painter, box, x, now, lanes }, layer) {
    if (layer.x > now) return;
    painter.line(x(layer.x), box.top - lanes, x(layer.x), box.bottom, { ...layer, dashed: true });
  },

  Stretch({ painter, box, x, now, lanes }, layer) {
    if (layer.start > now && !layer.whole) return;
    const [left, top] = [Math.max(x(layer.start), box.left), box.top - lanes];
    const right = Math.min(x(layer.whole ? layer.end : Math.min(layer.end, now)), box.right);
    painter.box(left, top, Math.max(1, right - left), box.bottom - top, layer.colour, 0.14);
  },
};

/** What stays the same while the film plays: the box below the lanes, its labels and its legend. */
function layOutPlot(view, plot) {
  const above = laneLabels(view, plot.layers);
  const box = { ...view.box, top: view.box.top + above.height };
  const y = scale(...plot.limits, plot.log, box.bottom, box.top);
  const { labels, unplaced } = placeLabels({ ...view, box, y }, plot.layers);
  const paths = plot.layers.filter((layer) => layer.label && /Line|Range/.test(layer.kind));
  // A marker's shape already tells its verdict.
  const listed = [...paths, ...unplaced.filter((layer) => layer.kind !== "Marker")];
  const legend = [...new Map(listed.map((layer) => [layer.label, layer])).values()];
  return { box, y, lanes: above.height, labels: [...above.labels, ...labels], legend };
}

function drawPlot(view, plot) {
  const { painter, box, x, y, now, film, labels } = view;
  const { context } = painter;
  const round = () => y.ticks(34).map((tick) => [tick, number(tick, plot.percent)]);
  for (const [tick, words] of plot.ticks.length ? plot.ticks : round()) {
    painter.line(box.left, y(tick), box.right, y(tick), { opacity: 0.1 });
    painter.text(words, box.left - 6, y(tick), { align: "right", opacity: 0.75 });
  }
  if (now < film.end) painter.line(x(now), box.top, x(now), box.bottom, { opacity: 0.25 });
  const isUpright = (layer) => layer.kind === "Stretch" || layer.kind === "Moment";
  for (const layer of plot.layers.filter(isUpright)) LAYERS[layer.kind](view, layer);
  context.save();
  context.beginPath();
  context.rect(box.left - 4, box.top, box.right - box.left + 13, box.bottom - box.top);
  context.clip();
  for (const layer of plot.layers) if (!isUpright(layer)) LAYERS[layer.kind](view, layer);
  context.restore();
  for (const { words, left, y: middle, width, since } of labels) {
    if (since <= now) painter.text(words, left, middle, { room: width + 1, backed: true });
  }
}
