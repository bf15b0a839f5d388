// The timeline's data. A lane is a row of spans that do not overlap, each with its region.

const newLane = () => ({ starts: [], ends: [], regions: [] });

function addSpan(lane, start, end, region) {
  lane.starts.push(start);
  lane.ends.push(end);
  lane.regions.push(region);
}

/** `steps` has pairs: the time since the last, and the region that is entered or -1 for a leave. */
function exactLanes(steps, from) {
  const innermost = newLane();
  const levels = [];
  let depth = 0;
  for (let at = 0, time = from; at < steps.length; at += 2) {
    if (depth > 0 && steps[at] > 0)
      addSpan(innermost, time, time + steps[at], levels[depth - 1].regions.at(-1));
    time += steps[at];
    if (steps[at + 1] >= 0) addSpan((levels[depth++] ??= newLane()), time, time, steps[at + 1]);
    else levels[--depth].ends[levels[depth].ends.length - 1] = time;
  }
  return { innermost, levels };
}

/** `steps` has pairs: a number of bins, and their region or -1 for none. */
function binnedLanes(steps, from, binWidth) {
  const innermost = newLane();
  for (let at = 0, time = from; at < steps.length; time += steps[at] * binWidth, at += 2) {
    if (steps[at + 1] >= 0) addSpan(innermost, time, time + steps[at] * binWidth, steps[at + 1]);
  }
  return { innermost, levels: [] };
}

/** Decodes a thread when it is first looked at. */
function lanesOf(timeline, thread) {
  const { steps } = thread;
  return (thread.lanes ??= timeline.bin
    ? binnedLanes(steps, timeline.from, timeline.bin)
    : exactLanes(steps, timeline.from));
}

/** The index of the span that holds `time`, or -1. */
function spanAt(lane, time) {
  const index = firstIndex(lane.ends.length, (each) => lane.ends[each] > time);
  return lane.starts[index] <= time ? index : -1;
}

/**
 * Calls `visit(first, end, region)` for each run of pixels, with the region that has most of their time.
 * Drawing every span instead would show whichever came last. `times` is zeros, one for each region.
 */
function forEachPixelRun(lane, from, to, pixels, times, visit) {
  const { starts, ends, regions } = lane;
  const pixelTime = (to - from) / pixels;
  let first = firstIndex(ends.length, (each) => ends[each] > from);
  let run = { start: 0, region: -1 };
  for (let pixel = 0; pixel < pixels; ++pixel) {
    const left = from + pixel * pixelTime;
    const right = left + pixelTime;
    while (ends[first] <= left) ++first;
    let best = -1;
    let end = first;
    for (; starts[end] < right; ++end) {
      times[regions[end]] += Math.min(ends[end], right) - Math.max(starts[end], left);
      if (best < 0 || times[regions[end]] > times[best]) best = regions[end];
    }
    for (let span = first; span < end; ++span) times[regions[span]] = 0;
    if (best === run.region) continue;
    if (run.region >= 0) visit(run.start, pixel, run.region);
    run = { start: pixel, region: best };
  }
  if (run.region >= 0) visit(run.start, pixels, run.region);
}
