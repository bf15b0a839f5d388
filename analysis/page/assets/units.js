// Numbers for people to read, as in the text report.

function threeDigits(value, unit) {
  const size = Math.abs(value);
  return `${value.toFixed(size < 9.995 ? 2 : size < 99.95 ? 1 : 0)} ${unit}`;
}

function timeText(nanoseconds) {
  const size = Math.abs(nanoseconds);
  if (size < 999.5) return `${Math.round(nanoseconds)} ns`;
  if (size < 999.5e3) return threeDigits(nanoseconds / 1e3, "µs");
  return size < 999.5e6 ? threeDigits(nanoseconds / 1e6, "ms") : threeDigits(nanoseconds / 1e9, "s");
}

/** A point in time, with the digits that tell it from one `step` away. */
function instantText(nanoseconds, step) {
  const [scale, unit] = [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
  ].find(([each]) => nanoseconds >= each) ?? [1, "ns"];
  const digits = clamp(Math.ceil(Math.log10(scale / step) - 1e-9), 0, Math.round(Math.log10(scale)));
  return nanoseconds === 0 ? "0" : `${(nanoseconds / scale).toFixed(digits)} ${unit}`;
}

function sizeText(bytes) {
  if (Math.abs(bytes) < 1024) return `${Math.round(bytes)} B`;
  const units = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let value = bytes / 1024;
  for (; Math.abs(value) >= 1024 && units.length > 1; value /= 1024) units.shift();
  return threeDigits(value, units[0]);
}

const countFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const countText = (count) => countFormat.format(count);
const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
const shareText = (part, whole = 1) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "");
const ranksText = (first, last) => (first === last ? `rank ${first}` : `ranks ${first}–${last}`);
const unitTexts = { time: timeText, bytes: sizeText, count: countText };
