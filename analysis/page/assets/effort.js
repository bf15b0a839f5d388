// Ranks against steps, coloured by the time outside MPI.

/** A rank is [number, its steps], and a range [first step, last step]. Cells are by range, then rank. */
function showEffort(section, { ranks, ranges, regions }) {
  const grid = new Grid("Effort by rank and step");
  const scale = element("span.scale", {});
  const lastStep = (row, column) => Math.min(ranges[column][1], ranks[row][1]);
  const show = ({ cells }) => {
    const meanAt = (row, column) => {
      const steps = lastStep(row, column) - ranges[column][0] + 1;
      return steps > 0 ? cells[column * ranks.length + row] / steps : NaN;
    };
    const means = ranks
      .flatMap((_, row) => ranges.map((_, column) => meanAt(row, column)))
      .filter((mean) => mean >= 0);
    const most = largest(means);
    // Noise would fill the whole scale if that always began at the least.
    const least = means.reduce((a, b) => Math.min(a, b), most / 2);
    scale.replaceChildren(...colourScale(timeText(least), timeText(most)));
    grid.show({
      rows: ranks.length,
      columns: ranges.length,
      height: () => heightOfRows(ranks.length),
      share: (row, column) => (meanAt(row, column) - least) / (most - least || 1),
      rowLabel: (row) => `rank ${ranks[row][0]}`,
      paintAxis: (context, width) => {
        context.textAlign = "left";
        const stride = roundStep((110 * ranges.length) / width);
        for (let column = 0; column < ranges.length - stride / 2; column += stride) {
          context.fillText(
            `step ${countText(ranges[column][0])}`,
            kGutter + (column * width) / ranges.length,
            10,
          );
        }
      },
      describe: (row, column) => {
        const [first, last] = [ranges[column][0], lastStep(row, column)];
        if (last < first) return `rank ${ranks[row][0]} did not get to step ${first}`;
        const time = timeText(meanAt(row, column));
        return `rank ${ranks[row][0]}, ${last > first ? `steps ${first}–${last}: a mean of` : `step ${first}:`} ${time}`;
      },
      activate: () => {},
    });
  };
  section.append(
    paragraph(
      "hint",
      "The time outside MPI in each step of the program, which shows an imbalance that grows or moves.",
    ),
    element(
      "div.tools",
      {},
      menu(
        "Of",
        regions.map((region) => region.name),
        (index) => show(regions[index]),
      ),
      scale,
    ),
    grid.canvas,
    grid.readout,
  );
  show(regions[0]);
}
