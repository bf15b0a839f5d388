// Who sent how much to whom. Many ranks are shown in blocks, which open on a click.

const kMostMatrixCells = 128; // Along one side.

/** A pair is [sender, receiver, messages, bytes], and counts in groups of `matrix.group` ranks. */
function showMatrix(section, matrix, run) {
  const { group, pairs } = matrix;
  const all = { sender: 0, receiver: 0, size: Math.ceil(run.ranks / group) };
  const layers = [
    { name: "Bytes", field: 3, text: sizeText },
    { name: "Messages", field: 2, text: countText },
  ];
  const grid = new Grid("Communication matrix, with senders as rows");
  const scale = element("span.scale", {});
  const blocks = element("span.hint", {});
  const heaviest = element("div", {});
  const ranksOf = (first, count) =>
    ranksText(first * group, Math.min((first + count) * group, run.ranks) - 1);
  let layer = layers[0];
  let part = all;

  const show = (shown) => {
    part = shown;
    const block = Math.ceil(part.size / kMostMatrixCells);
    const [rows, columns] = [part.sender, part.receiver].map((first) =>
      Math.ceil(Math.min(part.size, all.size - first) / block),
    );
    const inside = pairs.filter(([sender, receiver]) =>
      [sender - part.sender, receiver - part.receiver].every((offset) => offset >= 0 && offset < part.size),
    );
    const sums = { 2: new Float64Array(rows * columns), 3: new Float64Array(rows * columns) };
    for (const pair of inside) {
      const cell =
        Math.floor((pair[0] - part.sender) / block) * columns + Math.floor((pair[1] - part.receiver) / block);
      for (const { field } of layers) sums[field][cell] += pair[field];
    }
    const most = largest(sums[layer.field]);
    scale.replaceChildren(...colourScale(layer.text(0), layer.text(most)));
    blocks.textContent =
      block > 1 ? `A cell is ${block * group} × ${block * group} ranks; click one to open it.` : "";
    const senderOf = (row) => part.sender + row * block;
    const receiverOf = (column) => part.receiver + column * block;
    grid.show({
      rows,
      columns,
      height: (width) => Math.min((width * rows) / columns, 56 * rows),
      share: (row, column) =>
        sums[2][row * columns + column] > 0 ? sums[layer.field][row * columns + column] / (most || 1) : NaN,
      rowLabel: (row) => `from ${senderOf(row) * group}`,
      paintAxis: (context, width) => {
        context.textAlign = "center";
        for (let column = 0; column < columns; column += roundStep((56 * columns) / width)) {
          context.fillText(
            `to ${receiverOf(column) * group}`,
            kGutter + ((column + 0.5) * width) / columns,
            10,
          );
        }
      },
      describe: (row, column) =>
        `${ranksOf(senderOf(row), block)} to ${ranksOf(receiverOf(column), block)}: ` +
        `${counted(sums[2][row * columns + column], "message")}, ${sizeText(sums[3][row * columns + column])}`,
      activate: (row, column) =>
        block > 1 && show({ sender: senderOf(row), receiver: receiverOf(column), size: block }),
    });
    heaviest.replaceChildren(
      table(
        ["Heaviest pairs", "Messages", "Bytes"],
        inside
          .sort((a, b) => b[layer.field] - a[layer.field])
          .slice(0, 8)
          .map(([sender, receiver, messages, bytes]) => [
            `${ranksOf(sender, 1)} to ${ranksOf(receiver, 1)}`,
            countText(messages),
            sizeText(bytes),
          ]),
      ),
    );
  };

  const colourBy = (index) => {
    layer = layers[index];
    show(part);
  };
  const sizes = matrix.sizes.map(([least, most, messages]) => [
    least === most ? sizeText(least) : `${sizeText(least)} to under ${sizeText(most + 1)}`,
    countText(messages),
  ]);
  section.append(
    paragraph(
      "hint",
      `${counted(sum(pairs.map((pair) => pair[2])), "point-to-point message")} with ` +
        `${sizeText(sum(pairs.map((pair) => pair[3])))}. Collectives are not in the matrix.`,
    ),
    element(
      "div.pair",
      {},
      element(
        "div",
        {},
        element(
          "div.tools",
          {},
          menu(
            "Colour",
            layers.map((each) => each.name),
            colourBy,
          ),
          all.size > kMostMatrixCells && button("Show all", () => show(all)),
          blocks,
          scale,
        ),
        grid.canvas,
        grid.readout,
      ),
      element("div", {}, heaviest, sizes.length > 0 && table(["Size", "Messages"], sizes)),
    ),
  );
  onKeys(grid.canvas, { Escape: () => show(all) });
  show(all);
}
