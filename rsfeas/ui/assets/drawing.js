export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector('[data-testid="drawing"]');
  const draw = () => {
    if (root.drawn !== data.markup) root.innerHTML = root.drawn = data.markup;
  };
  clearTimeout(root.timer);
  if (data.secondary && root.drawn) root.timer = setTimeout(draw, 60);
  else draw();
  root.style.setProperty("--pointer", data.clickable ? "pointer" : "default");
  root.onclick = ({ target }) => {
    const system = target.closest("[data-system]")?.dataset.system;
    if (system && data.clickable) setTriggerValue("chosen", Number(system));
  };
  root.classList.toggle("cells", Boolean(data.cells));
  if (data.cells) followDrags(parentElement, root, (ends) => setTriggerValue("chosen", ends));
}

// A drag that strays off the cells ends at the last one that it crossed.
function followDrags(parentElement, root, report) {
  const band = parentElement.querySelector(".band");
  const cellAt = ({ clientX, clientY }) =>
    root.getRootNode().elementFromPoint(clientX, clientY)?.dataset.cell;
  const end = () => {
    root.ends = null;
    band.hidden = true;
  };
  root.onpointerdown = (event) => {
    const cell = cellAt(event);
    if (event.button || !cell) return;
    root.ends = [cell, cell];
    root.setPointerCapture(event.pointerId);
  };
  root.onpointermove = (event) => {
    const cell = root.ends && cellAt(event);
    if (!cell) return;
    root.ends[1] = cell;
    const [one, other] = root.ends.map((at) =>
      root.querySelector(`[data-cell="${at}"]`)?.getBoundingClientRect(),
    );
    if (!one) return end();
    const [left, top] = [Math.min(one.left, other.left), Math.min(one.top, other.top)];
    const width = Math.max(one.right, other.right) - left;
    const height = Math.max(one.bottom, other.bottom) - top;
    band.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
    band.hidden = false;
  };
  root.onpointerup = () => {
    if (root.ends) report(root.ends.map(Number));
    end();
  };
  root.onpointercancel = end;
}
