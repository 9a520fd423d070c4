// Numbers as people read them.

const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} number */
export function count(number) {
  return whole.format(Math.round(number));
}

/** @param {number} number */
export function roughly(number) {
  return compact.format(number);
}

/** @param {number} share */
export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

/** @param {number} number */
export function bytes(number) {
  const power = Math.min(Math.floor(Math.log10(Math.max(number, 1)) / 3), 4);
  return `${Number((number / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  if (minutes >= 1) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  const [scale, unit] =
    seconds >= 1 || !seconds
      ? [1, "s"]
      : seconds >= 1e-3
        ? [1e3, "ms"]
        : seconds >= 1e-6
          ? [1e6, "µs"]
          : [1e9, "ns"];
  return `${Number((seconds * Number(scale)).toPrecision(3))} ${unit}`;
}
