// The other panels, and the layout of a whole frame.

const [TITLE, AXIS, STRIP, GUTTER, GAP] = [26, 32, 26, 56, 8]; // pixels
const NARROW = 720; // below this width the side panels move underneath
const LEGEND_ROWS = { Plot: 3, Strip: 1, Bars: 1, VerdictMap: 1 }; // at most

const holds = (painter, width, name) => width >= painter.measure(name) + 8;

/** A name is written whole or not at all, so the legend has those that no stretch can hold. */
function layOutStrip({ painter, box, x, film }, strip) {
  const seen = new Map();
  strip.names.forEach((label, i) => {
    const width = x(strip.x[i + 1] ?? film.end) - Math.max(box.left, x(strip.x[i]));
    const { total = 0, widest = 0 } = seen.get(label) ?? {};
    const entry = { label, kind: "Strip", colour: strip.colours[i] };
    seen.set(label, { ...entry, total: total + width, widest: Math.max(widest, width) });
  });
  const entries = [...seen.values()];
  const hasOwnColour = (entry) => entries.every((one) => one === entry || one.colour !== entry.colour);
  const legend = entries.filter(
    (one) => one.label !== null && one.total >= 3 && hasOwnColour(one) && !holds(painter, one.widest, one.label),
  );
  return { legend: legend.sort((a, b) => b.total - a.total) };
}

function drawStrip({ painter, box, x, now, targets }, strip) {
  painter.box(box.left, box.top, box.right - box.left, box.bottom - box.top, painter.foreground, 0.05);
  for (let i = 0; strip.x[i] <= now; i++) {
    const left = Math.max(box.left, x(strip.x[i]));
    const width = x(Math.min(now, strip.x[i + 1] ?? now)) - left;
    if (strip.names[i] === null || width <= 0) continue;
    painter.box(left, box.top, width, box.bottom - box.top, strip.colours[i], 0.45);
    if (width < 20 || !holds(painter, width, strip.names[i])) continue;
    painter.line(left, box.top, left, box.bottom, { colour: painter.background });
    painter.text(strip.names[i], left + 5, (box.top + box.bottom) / 2);
  }
  targets.push((across, down) => {
    const time = x.invert(across);
    const words = strip.names[countUpTo(strip.x, time) - 1];
    return down >= box.top && down <= box.bottom && time <= now && words && { words };
  });
}

function drawBars({ painter, box, now }, bars) {
  const values = bars.values[countUpTo(bars.x, now) - 1] ?? [];
  const pitch = Math.min(30, (box.bottom - box.top) / bars.names.length);
  const named = pitch >= 12;
  const widest = named ? Math.max(...bars.names.map((name) => painter.measure(name))) : 0;
  const room = Math.min(widest + 1, 0.62 * (box.right - box.left));
  const length = scale(0, bars.most, false, box.left + room + 8, box.right - 44);
  bars.names.forEach((name, i) => {
    const [middle, value] = [box.top + (i + 0.5) * pitch, values[i] ?? 0];
    const [left, top] = [length(0), middle - 0.33 * pitch];
    painter.box(left, top, length(bars.most) - left, 0.66 * pitch, painter.foreground, 0.05);
    painter.box(left, top, length(value) - left, 0.66 * pitch, bars.colours[i]);
    if (bars.targets[i] != null) {
      const at = length(bars.targets[i]);
      painter.line(at, middle - 0.45 * pitch, at, middle + 0.45 * pitch, { width: 2 });
    }
    if (!named) return;
    painter.text(name, box.left + room, middle, { align: "right", room });
    painter.text(`${Math.round(100 * value)}%`, box.right, middle, { align: "right", opacity: 0.75 });
  });
}

const verdictAt = (cell, now) => cell.changes.findLast(([time]) => time <= now)?.[1] ?? "undecided";

function drawVerdictMap({ painter, box, now, film, targets }, map) {
  const widest = Math.min(0.7 * (box.right - box.left), Math.max(0, ...map.rows.map((row) => painter.measure(row))));
  const left = box.left + (map.rows.length ? widest + 8 : 0);
  const top = box.top + (map.row_title ? 14 : 0);
  const below = 22 + (map.columns.length ? 18 : 0) + (map.column_title ? 16 : 0);
  const width = Math.min(64, (box.right - left) / map.across);
  const height = Math.min(48, (box.bottom - below - top) / map.down);
  const bottom = top + height * map.down;
  const centre = ({ column, row }) => [left + (column + 0.5) * width, bottom - (row + 0.5) * height];
  const faint = { opacity: 0.75, align: "center" };

  const points = Object.fromEntries(Object.keys(film.verdicts).map((verdict) => [verdict, []]));
  for (const cell of map.cells) points[verdictAt(cell, now)].push(centre(cell));
  let key = box.left;
  for (const [verdict, style] of Object.entries(film.verdicts)) {
    const size = Math.min(width, height);
    // Shapes smaller than this cannot be told apart, and thousands of them are slow to draw.
    if (size >= 8) painter.shapes(points[verdict], Math.min(9, 0.3 * size), style);
    else {
      painter.context.globalAlpha = verdict === "undecided" ? 0.2 : 1;
      painter.context.fillStyle = style.colour;
      const tall = verdict === "infeasible" ? 0.35 * height : 0.85 * height;
      for (const [x, y] of points[verdict]) {
        painter.context.fillRect(x - width / 2, y - tall / 2, 0.85 * width, tall);
      }
    }
    if (!points[verdict].length && map.cells.length > 99) continue; // long counts need the room
    painter.shapes([[key + 6, bottom + below - 8]], 5, style);
    const words = `${number(points[verdict].length)} ${style.words}`;
    key += 21 + painter.text(words, key + 14, bottom + below - 8, { room: box.right - key - 10 });
  }
  if (map.ringed !== null) {
    const [x, y] = centre(map.cells[map.ringed]);
    const radius = Math.max(7, Math.min(width, height, 30) / 2);
    painter.paint((path) => path.arc(x, y, radius, 0, 2 * Math.PI), { colour: film.accent, width: 2 });
  }
  if (map.chosen !== null) {
    const [x, y] = centre(map.cells[map.chosen]);
    const [wide, tall] = [Math.max(12, width), Math.max(12, height)];
    const frame = (path) => path.roundRect(x - wide / 2, y - tall / 2, wide, tall, 4);
    painter.paint(frame, { colour: film.accent, width: 2.5 });
  }

  const rowStride = Math.ceil(15 / height);
  map.rows.forEach((words, row) => {
    const style = { ...faint, align: "right", room: widest + 1 };
    if (row % rowStride === 0) painter.text(words, left - 6, bottom - (row + 0.5) * height, style);
  });
  const longest = Math.min(90, Math.max(1, ...map.columns.map((words) => painter.measure(words))));
  const stride = Math.ceil((longest + 6) / width);
  map.columns.forEach((words, column) => {
    const style = { ...faint, room: stride * width };
    const x = left + (column + 0.5) * width;
    const fits = stride === 1 || x + longest / 2 <= box.right;
    if (column % stride === 0 && fits) painter.text(words, x, bottom + 11, style);
  });
  painter.text(map.row_title, box.left, box.top + 5, { opacity: 0.75, room: box.right - box.left });
  painter.text(map.column_title, left + (width * map.across) / 2, bottom + below - 28, faint);

  targets.push((x, y) => {
    const [column, row] = [Math.floor((x - left) / width), Math.floor((bottom - y) / height)];
    const index = map.cells.findIndex((cell) => cell.column === column && cell.row === row);
    const cell = map.cells[index];
    return cell && { index, words: `${cell.name}: ${film.verdicts[verdictAt(cell, now)].words}` };
  });
}

const PANELS = { Plot: drawPlot, Strip: drawStrip, Bars: drawBars, VerdictMap: drawVerdictMap };
const timed = (panel) => panel.kind === "Plot" || panel.kind === "Strip";
const weight = (panel) => panel.weight ?? (panel.kind === "Strip" ? 0 : 1);

const LAYOUTS = { Plot: layOutPlot, Strip: layOutStrip };
const layouts = new WeakMap();

/** A panel's layout, and its legend in rows. Both are kept until its size or lettering changes. */
function layoutOf(view, panel, left, right) {
  const { painter, box } = view;
  const size = JSON.stringify([box, painter.measure(panel.title)]);
  if (layouts.get(panel)?.size === size) return layouts.get(panel);
  const below = (rows) => ({ ...view, box: { ...box, top: box.top + (rows - 1) * LINE } });
  let [layout, rows] = [null, [[]]];
  // Each further row of legend takes height from the plot, which may send more labels to the legend.
  for (let count = 1; count <= LEGEND_ROWS[panel.kind]; count++) {
    layout = { box: below(count).box, ...LAYOUTS[panel.kind]?.(below(count), panel) };
    const entries = layout.legend ?? [];
    if (panel.target_label) entries.push({ label: panel.target_label, kind: "Target" });
    rows = legendRows(painter, entries, right - left, painter.measure(panel.title, true) + 12);
    const isEnough = rows.length <= count;
    rows = rows.slice(0, count);
    if (isEnough) break;
  }
  layouts.set(panel, { ...layout, rows, size });
  return layouts.get(panel);
}

const entryWidth = (painter, entry) => painter.measure(entry.label) + 32;

/** The first row shares its room with the title. */
function legendRows(painter, entries, room, title) {
  const rows = [[]];
  let used = title;
  for (const entry of entries) {
    if (used + entryWidth(painter, entry) > room + 12) [rows[rows.length], used] = [[], 0];
    rows.at(-1).push(entry);
    used += entryWidth(painter, entry);
  }
  return rows;
}

function drawHeading(painter, panel, rows, left, right, top) {
  painter.text(panel.title, left, top, { bold: true, room: right - left });
  rows.forEach((entries, row) => {
    const y = top + row * LINE;
    let at = Math.max(left, right + 12 - entries.reduce((sum, one) => sum + entryWidth(painter, one), 0));
    for (const entry of entries) {
      const opacity = { Range: 0.35, Zone: 0.35, Strip: 0.45 }[entry.kind];
      if (opacity) painter.box(at, y - 5, 15, 10, entry.colour, opacity);
      else if (entry.kind === "Target") painter.line(at + 12, y - 7, at + 12, y + 7, { width: 2 });
      else painter.line(at, y, at + 15, y, { ...entry, width: 3 });
      at += 32 + painter.text(entry.label, at + 20, y, { room: right - at - 19 });
    }
  });
}

function drawColumn(view, panels, { left, top, right, bottom }) {
  const { painter, film } = view;
  const last = panels.findLast(timed);
  const fixed = (panel) => TITLE + GAP + STRIP * (panel.kind === "Strip") + AXIS * (panel === last);
  const spare = bottom - top - panels.reduce((sum, panel) => sum + fixed(panel), 0);
  const weights = panels.reduce((sum, panel) => sum + weight(panel), 0) || 1;
  const x = scale(film.start, film.end, film.log, left + GUTTER, right - 10);
  for (const panel of panels) {
    const next = top + fixed(panel) + (spare * weight(panel)) / weights;
    const box = { left, right, top: top + TITLE, bottom: next - GAP - AXIS * (panel === last) };
    if (timed(panel)) Object.assign(box, { left: left + GUTTER, right: right - 10 });
    const layout = layoutOf({ ...view, box, x }, panel, left, right);
    drawHeading(painter, panel, layout.rows, left, right, top + 11);
    PANELS[panel.kind]({ ...view, x, ...layout }, panel);
    if (panel === last) drawClockAxis(painter, film, box, x);
    top = next;
  }
}

function drawClockAxis(painter, film, box, x) {
  const [y, faint] = [box.bottom + 14, { align: "center", opacity: 0.75 }];
  const name = film.clock + (film.log ? " (log scale)" : "");
  painter.text(name, (box.left + box.right) / 2, y + 16, faint);
  painter.line(box.left, box.bottom, box.right, box.bottom, { opacity: 0.35 });
  for (const tick of x.ticks(70)) {
    painter.line(x(tick), box.bottom, x(tick), box.bottom + 4, { opacity: 0.35 });
    const words = number(tick);
    painter.text(words, Math.min(x(tick), box.right + 10 - painter.measure(words) / 2), y, faint);
  }
}

const frameHeight = (film, width) => film.height * (film.side.length && width < NARROW ? 1.75 : 1);

/** Draw the film as it stands at `now`. Returns functions that find the cell under a point. */
function drawFrame(painter, film, now, width) {
  const view = { painter, film, now, targets: [] };
  const main = { left: 2, top: 0, right: width - 2, bottom: film.height };
  const side = { ...main };
  if (width < NARROW) Object.assign(side, { top: film.height, bottom: frameHeight(film, width) });
  else if (film.side.length) {
    side.left = width * (1 - film.side_share);
    main.right = side.left - 20;
  }
  drawColumn(view, film.panels, main);
  drawColumn(view, film.side, side);
  return view.targets;
}
