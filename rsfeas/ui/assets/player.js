// The clock and its controls.

const ICONS = { Play: "M4 2v12l10-6z", Pause: "M4 3h3v10H4zM9 3h3v10H9z" };

// Kept outside the element, because Streamlit remounts it when the page above it changes.
const places = new Map();

class Player {
  constructor(root) {
    const find = (selector) => root.querySelector(selector);
    Object.assign(this, { root, canvas: find("canvas"), toggle: find(".toggle"), targets: [] });
    Object.assign(this, { scrubber: find("input"), speed: find("select") });
    Object.assign(this, { clock: find(".clock"), caption: find(".caption") });

    this.toggle.onclick = () => this.playOrPause();
    find(".back").onclick = () => this.step(-1);
    find(".forward").onclick = () => this.step(1);
    this.scrubber.oninput = () => this.seek(this.timeAt(this.scrubber.value / this.scrubber.max));
    this.speed.onchange = () => (this.place.speed = this.speed.value);
    root.onkeydown = (event) => this.press(event);
    this.canvas.onmousemove = (event) => {
      const cell = this.cellUnder(event);
      this.canvas.title = cell?.words ?? "";
      this.canvas.style.cursor = this.canChoose(cell) ? "pointer" : "";
    };
    this.canvas.onclick = (event) => {
      const cell = this.cellUnder(event);
      if (this.canChoose(cell)) this.report("chosen", cell.index);
    };
    // The parent is watched because drawing sets the canvas's own height.
    new ResizeObserver(() => this.requestFrame()).observe(root);
    document.fonts.ready.then(() => this.requestFrame());
  }

  load(film, report) {
    const before = places.get(film.key);
    if (before?.id !== film.id) {
      const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)").matches;
      const now = film.autoplay && reducedMotion ? film.end : film.start;
      places.set(film.key, { id: film.id, now, playing: film.autoplay, speed: before?.speed ?? 1 });
    }
    Object.assign(this, { film, report, place: places.get(film.key) });
    this.place.now = clamp(this.place.now, film.start, film.end);
    this.share = scale(film.start, film.end, film.log, 0, 1);
    this.speed.value = this.place.speed;
    this.caption.hidden = !film.captions.length;
    this.clock.style.minWidth = `${0.9 * this.clockWords(film.end).length}ch`;
    const titles = [...film.panels, ...film.side].map((panel) => panel.title);
    this.canvas.ariaLabel = titles.join(". ");
    this.draw();
    this.requestFrame();
  }

  timeAt(share) {
    return share >= 1 ? this.film.end : Math.max(this.film.start, this.share.invert(share));
  }

  playOrPause() {
    const { place, film } = this;
    if (!place.playing && place.now >= film.end && !film.growing) place.now = film.start;
    place.playing = !place.playing;
    this.draw();
    this.requestFrame();
  }

  seek(now) {
    Object.assign(this.place, { now, playing: false });
    this.draw();
  }

  step(direction) {
    const [stops, now] = [this.film.stops, this.place.now];
    const next = direction > 0 ? stops.find((at) => at > now) : stops.findLast((at) => at < now);
    this.seek(next ?? now);
  }

  press(event) {
    const action = {
      " ": () => this.playOrPause(),
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      Home: () => this.seek(this.film.start),
      End: () => this.seek(this.film.end),
    }[event.key];
    const native = event.target === this.speed || (event.key === " " && event.target.matches("button"));
    if (!action || native || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  cellUnder(event) {
    const [x, y] = [event.offsetX / this.zoom, event.offsetY / this.zoom];
    return this.targets.map((find) => find(x, y)).find(Boolean);
  }

  canChoose(cell) {
    return this.film.clickable && cell?.index !== undefined;
  }

  /** The picture is below the caption, and must not jump when a longer one comes. */
  makeRoomForCaptions() {
    const { caption, film, root } = this;
    if (this.roomFor?.film === film && this.roomFor.width === root.clientWidth) return;
    this.roomFor = { film, width: root.clientWidth };
    const shown = caption.textContent;
    caption.style.minHeight = "";
    caption.textContent = film.captions.reduce((most, [, one]) => (one.length > most.length ? one : most), "");
    caption.style.minHeight = `${caption.offsetHeight}px`;
    caption.textContent = shown;
  }

  /** Ask for one frame. While playing, each frame asks for the next. */
  requestFrame() {
    this.request ??= requestAnimationFrame((time) => {
      const { place, film } = this;
      this.request = null;
      if (!this.root.isConnected) return;
      if (place.playing && this.lastFrame) {
        // A hidden tab gets no frames, and should not skip ahead when it returns.
        const seconds = Math.min(0.25, (time - this.lastFrame) / 1000);
        place.now = this.timeAt(this.share(place.now) + (seconds * place.speed) / film.seconds);
      }
      if (place.now >= film.end && !film.growing) place.playing = false;
      const moving = place.playing && place.now < film.end;
      this.lastFrame = moving ? time : null;
      this.draw();
      if (moving) this.requestFrame();
    });
  }

  clockWords(now) {
    const fractional = this.film.stops.some((stop) => stop % 1);
    const shown = (time) => number(fractional ? rounded(time) : Math.floor(time));
    return `${this.film.clock}: ${shown(now)} of ${shown(this.film.end)}`;
  }

  draw() {
    const { canvas, film, root } = this;
    const { now, playing } = this.place;
    // On a large screen or a projector the whole picture grows, lettering included.
    this.zoom = clamp(Math.min(innerHeight / 720, root.clientWidth / 1000), 1, 1.5);
    const [width, ratio] = [root.clientWidth / this.zoom, devicePixelRatio * this.zoom];
    const height = frameHeight(film, width);
    const pixels = [Math.round(width * ratio), Math.round(height * ratio)];
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) {
      [canvas.width, canvas.height] = pixels;
      canvas.style.height = `${height * this.zoom}px`;
    }
    const context = canvas.getContext("2d");
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, width, height);
    if (width > 2 * GUTTER) {
      this.targets = drawFrame(new Painter(context, getComputedStyle(root)), film, now, width);
    }

    this.makeRoomForCaptions();
    const caption = film.captions.findLast(([time]) => time <= now)?.[1] ?? "";
    if (this.caption.textContent !== caption) this.caption.textContent = caption;
    // A screen reader could not keep up with captions while the film plays.
    this.caption.ariaLive = playing ? "off" : "polite";
    this.clock.textContent = this.scrubber.ariaValueText = this.clockWords(now);
    this.scrubber.value = this.share(now) * this.scrubber.max;
    const action = playing ? "Pause" : "Play";
    if (this.toggle.ariaLabel !== action) {
      this.toggle.ariaLabel = action;
      this.toggle.querySelector("path").setAttribute("d", ICONS[action]);
    }
    Object.assign(root.dataset, { film: film.id, now, end: film.end, playing });
  }
}

// Streamlit calls this on mounting, and again whenever the film or the theme changes.
export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".player");
  root.player ??= new Player(root);
  root.player.load(data, setTriggerValue);
}
