"""Count the frames that a player really draws, and check the lettering in one."""

from dataclasses import dataclass

# Frames are counted by the clock that each one writes. Reading pixels back slows drawing, so
# blank frames are looked for in a second spell of the same length.
_WATCH = """
async (root, seconds) => {
  const spell = async (inspect) => {
    const started = performance.now();
    while (performance.now() - started < 1000 * seconds) {
      await new Promise(requestAnimationFrame);
      inspect();
    }
    return (performance.now() - started) / 1000;
  };
  let [drawn, last, inspected, blank] = [0, root.dataset.now, 0, 0];
  const took = await spell(() => { drawn += root.dataset.now !== last; last = root.dataset.now; });
  const copy = new OffscreenCanvas(200, 100).getContext('2d', {willReadFrequently: true});
  await spell(() => {
    copy.clearRect(0, 0, 200, 100);
    if (root.isConnected) copy.drawImage(root.querySelector('canvas'), 0, 0, 200, 100);
    inspected += 1;
    blank += !copy.getImageData(0, 0, 200, 100).data.some(Boolean);
  });
  return [drawn / took, inspected, blank];
}
"""


# One frame is drawn with the canvas's own methods watched. A path of many points is data.
_LETTERING = """
(root) => {
  const context = root.querySelector('canvas').getContext('2d');
  const [texts, points] = [[], []];
  let [path, latest, clipped] = [[], null, null];
  const shows = ([, y]) => y >= clipped[0] && y <= clipped[1];
  const watched = {
    beginPath: () => (path = []),
    lineTo: (x, y) => path.push([x, y]),
    rect: (x, y, width, height) => (latest = [y, y + height]),
    clip: () => (clipped = latest),
    restore: () => { clipped = null; Object.getPrototypeOf(context).restore.call(context); },
    stroke: () => clipped && path.length > 20 && points.push(...path.filter(shows)),
    fillText: (words, x, y) => texts.push([words, x, x + context.measureText(words).width, y]),
  };
  for (const [name, note] of Object.entries(watched)) context[name] = note;
  root.player.draw();
  for (const name in watched) delete context[name];
  root.player.draw();
  const covers = ([, l, r, y]) => points.some(([a, b]) => a > l && a < r && Math.abs(b - y) < 6);
  const meets = (a) => texts.some(
    (b) => a !== b && a[1] < b[2] && b[1] < a[2] && Math.abs(a[3] - b[3]) < 11);
  const faulty = texts.filter((one) => one[0].endsWith('…') || covers(one) || meets(one));
  return [texts.map(([words]) => words), faulty.map(([words]) => words)];
}
"""


@dataclass(frozen=True)
class Frames:
    per_second: float
    inspected: int
    blank: int


def clear_lettering(player):
    """The words in the present frame, none of which may be cut, or cover a walk or other words."""
    words, faulty = player.evaluate(_LETTERING)
    assert not faulty, faulty
    return words


def watch(player, seconds):
    return Frames(*player.evaluate(_WATCH, seconds))
