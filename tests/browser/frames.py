"""Count the frames that a player really draws."""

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


@dataclass(frozen=True)
class Frames:
    per_second: float
    inspected: int
    blank: int


def watch(player, seconds):
    return Frames(*player.evaluate(_WATCH, seconds))
