// Ranks against time, coloured by what they did.

function showHeatMap(section, heat, views) {
  const { rows, bins, from, width: binWidth } = heat;
  const layers = [
    {
      name: "Share of time in MPI",
      most: 1,
      scale: shareText,
      at: (cell) => heat.mpi[cell] / 1000,
      text: (value) => `${shareText(value)} in MPI`,
    },
    {
      name: "Bytes sent",
      most: largest(heat.bytes),
      scale: sizeText,
      at: (cell) => heat.bytes[cell],
      text: (value) => `${sizeText(value)} sent`,
    },
    {
      name: "Calls",
      most: largest(heat.calls),
      scale: countText,
      at: (cell) => heat.calls[cell],
      text: (value) => counted(value, "call"),
    },
  ];
  const grid = new Grid("Heat map of ranks over time");
  const scale = element("span.scale", {});
  const isIdle = (cell) => heat.mpi[cell] < 0;
  const show = (layer) => {
    scale.replaceChildren(...colourScale(layer.scale(0), layer.scale(layer.most)));
    grid.show({
      rows: rows.length,
      columns: bins,
      height: () => heightOfRows(rows.length),
      share: (row, bin) => (isIdle(row * bins + bin) ? NaN : layer.at(row * bins + bin) / (layer.most || 1)),
      rowLabel: (row) => `rank ${rows[row][0]}`,
      paintAxis: (context, width) => paintTimeAxis(context, from, from + bins * binWidth, width),
      describe: (row, bin) => {
        const cell = row * bins + bin;
        const [start, end] = [bin, bin + 1].map((edge) => instantText(from + edge * binWidth, binWidth / 10));
        return (
          `${ranksText(...rows[row])}, ${start} to ${end}: ` +
          (isIdle(cell) ? "not running" : layers.map((each) => each.text(each.at(cell))).join(", "))
        );
      },
      activate: (row, bin) =>
        views.timeline.reveal(rows[row][0], from + (bin - 2) * binWidth, from + (bin + 3) * binWidth),
    });
  };
  section.append(
    paragraph(
      "hint",
      `A column is ${timeText(binWidth)}. Click a cell, or use the arrow keys and Enter, to see it in the timeline.`,
    ),
    element(
      "div.tools",
      {},
      menu(
        "Colour",
        layers.map((layer) => layer.name),
        (index) => show(layers[index]),
      ),
      scale,
    ),
    grid.canvas,
    grid.readout,
  );
  show(layers[0]);
}
