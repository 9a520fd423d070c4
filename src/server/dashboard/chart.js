// Throughput over the time of a run.
import { draw, make } from "./dom.js";
import { duration, roughly } from "./format.js";

const HEIGHT = 150;
const MARGIN = { left: 48, right: 16, top: 8, bottom: 22 };
// Batches settle in bursts, so a rate over less than this would mostly show noise.
const SMOOTHING_SECONDS = 1;

/** @typedef {{seconds: number, done: number, failed: number}} Sample */

/**
 * Documents a second, at each sample's time.
 * @param {Sample[]} progress
 * @returns {Sample[]}
 */
export function rates(progress) {
  const samples = [
    { seconds: 0, done: 0, failed: 0 },
    ...progress.filter((sample) => sample.done || sample.seconds > 0.1),
  ];
  let from = 0;
  return samples.slice(1).map((sample) => {
    while (sample.seconds - samples[from + 1].seconds >= SMOOTHING_SECONDS) from++;
    const earlier = samples[from];
    const seconds = Math.max(sample.seconds - earlier.seconds, 1e-6);
    return {
      seconds: sample.seconds,
      done: (sample.done - earlier.done) / seconds,
      failed: (sample.failed - earlier.failed) / seconds,
    };
  });
}

/**
 * Round numbers from 0 up, about `wanted` of them, the last of which is at least `most`.
 * @param {number} most
 * @param {number} wanted
 */
function ticks(most, wanted) {
  const power = 10 ** Math.floor(Math.log10(most / wanted));
  const step = power * ([1, 2, 5].find((factor) => factor * power * wanted >= most) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}

/**
 * @param {Sample[]} progress
 * @param {number} width
 */
export function chart(progress, width) {
  const points = rates(progress);
  if (!points.length) return make("p.note", {}, "No documents yet.");
  points.unshift({ ...points[0], seconds: 0 });
  const end = points[points.length - 1].seconds;
  const levels = ticks(Math.max(1, ...points.map((point) => point.done)), 3);
  const bottom = HEIGHT - MARGIN.bottom;
  const x = (/** @type {number} */ seconds) =>
    MARGIN.left + ((width - MARGIN.left - MARGIN.right) * seconds) / end;
  const y = (/** @type {number} */ rate) =>
    bottom - ((bottom - MARGIN.top) * rate) / levels[levels.length - 1];
  const line = (/** @type {'done' | 'failed'} */ key) =>
    points.map((point) => `${x(point.seconds).toFixed(1)},${y(point[key]).toFixed(1)}`).join(" ");
  return draw(
    "svg",
    { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": "Documents a second" },
    levels.flatMap((level) => [
      draw("line", { x1: x(0), x2: x(end), y1: y(level), y2: y(level) }),
      draw("text", { x: MARGIN.left - 8, y: y(level) + 4, "text-anchor": "end" }, roughly(level)),
    ]),
    ticks(end, width / 120)
      .filter((seconds) => seconds <= end)
      .map((seconds) =>
        draw("text", { x: x(seconds), y: HEIGHT - 4, "text-anchor": "middle" }, duration(seconds)),
      ),
    draw("polygon", { points: `${x(0)},${bottom} ${line("done")} ${x(end)},${bottom}` }),
    draw("polyline", { class: "done", points: line("done") }),
    points.some((point) => point.failed) &&
      draw("polyline", { class: "failed", points: line("failed") }),
  );
}
