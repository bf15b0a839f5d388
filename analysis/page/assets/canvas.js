// What the views that paint have in common: colours, a sharp canvas, and axes.

const kGutter = 76; // For the labels of rows.
const kAxisHeight = 22;

// MPI is warm, and the program's own code cool. Dark text is readable on all of them.
const kMpiColours = {
  point_to_point: ["#f0907e", "#f7b3a3", "#e9a08c"],
  completion: ["#ee7a7a", "#f29c9c"],
  collective: ["#f4b04f", "#f7c67d", "#e99d3e"],
  barrier: ["#e58ab8"],
  one_sided: ["#c79ae0"],
  file: ["#d9c653"],
  other_mpi: ["#cfae9c", "#dcc3b5"],
  program: ["#b9c2ce"],
};
const kCodeColours = ["#7db4ee", "#74cbb0", "#a3aef2", "#9bd07f", "#6fc6dd", "#b4d3f0", "#a9dfcf", "#8fa6cc"];

function giveColours(regions) {
  const used = {};
  for (const region of regions) {
    const colours = kMpiColours[region.kind] ?? kCodeColours;
    used[region.kind] = (used[region.kind] ?? -1) + 1;
    region.colour = colours[used[region.kind] % colours.length];
  }
}

const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Returns a function from a share to red, green and blue. */
function heatColours() {
  const stops = ["cold", "warm", "hot"].map((name) =>
    [1, 3, 5].map((at) => parseInt(themeColour(name).slice(at, at + 2), 16)),
  );
  const steps = Array.from({ length: 257 }, (_, step) => {
    const half = step < 128 ? 0 : 1;
    return stops[half].map((from, part) => from + (stops[half + 1][part] - from) * (step / 128 - half));
  });
  return (share) => steps[Math.round(256 * clamp(share, 0, 1))];
}

/** Clears the canvas, and returns a context that counts in CSS pixels. */
function freshContext(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/** Calls `paint` when the canvas first gets its width, when that changes, and when the theme does. */
function keepPainted(canvas, paint) {
  let width = 0;
  new ResizeObserver(() => {
    if (width !== canvas.clientWidth) requestAnimationFrame(paint);
    width = canvas.clientWidth;
  }).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
}

/** The least of 1, 2, 5, 10, 20 and so on that is not below `least`. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}

function paintTimeAxis(context, from, to, width) {
  const step = roundStep(((to - from) * 110) / width);
  context.fillStyle = themeColour("faint");
  context.textAlign = "left";
  for (let tick = Math.ceil(from / step); tick * step <= to; ++tick) {
    const x = kGutter + ((tick * step - from) / (to - from)) * width;
    const text = instantText(tick * step, step);
    context.fillRect(Math.round(x), 4, 1, kAxisHeight - 6);
    if (x + 4 + context.measureText(text).width < kGutter + width) context.fillText(text, x + 4, 10);
  }
}

function paintRowLabel(context, text, y) {
  context.textAlign = "right";
  context.fillText(text, kGutter - 8, y, kGutter - 8);
}
