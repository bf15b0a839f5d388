// The loops of a folded trace, with the histograms of the chosen line.

function histogramBlock({
  is_inside: isInside,
  count,
  time,
  min,
  min_rank: minRank,
  max,
  max_rank: maxRank,
  bins,
}) {
  const longest = largest(bins.map(([, mean]) => mean));
  const extremes =
    min === max ? "" : `; least ${timeText(min)} (rank ${minRank}), most ${timeText(max)} (rank ${maxRank})`;
  return element(
    "div",
    {},
    element("h3", {}, isInside ? "Inside the call" : "Before the call"),
    paragraph("", `${countText(count)} × ${timeText(time / count)}${extremes}`),
    min < max &&
      element(
        "div.bins",
        {},
        bins.map(([members, mean]) =>
          element(
            "div",
            { title: counted(members, "time") },
            element("i", { style: { height: `${(56 * mean) / (longest || 1)}px` } }),
            timeText(mean),
          ),
        ),
      ),
  );
}

/** The shape of the histogram with the most time. */
function spark(histograms) {
  const { bins } = histograms.reduce((best, each) => (each.time > best.time ? each : best));
  const longest = largest(bins.map(([, mean]) => mean)) || 1;
  return element(
    "span.spark",
    {},
    bins.map(([, mean]) => element("i", { style: { height: `${(14 * mean) / longest}px` } })),
  );
}

function loopTreeOf(lines) {
  const top = addNode(null, { depth: -1 });
  let last = top;
  for (const line of lines) {
    while (last.depth >= line.depth) last = last.parent;
    last.open ||= line.kind !== "operation";
    last = addNode(last, { ...line });
  }
  for (const node of top.children) node.parent = null;
  return top.children;
}

function showLoops(section, loops) {
  const histograms = element("div.histograms", { tabindex: 0, role: "region", "aria-label": "Histograms" });
  const cells = ({ kind, text, histograms: own }) => [
    element(`span.name.${kind}`, { title: text }, text),
    own.length > 0 && spark(own),
  ];
  const describe = () =>
    histograms.replaceChildren(
      paragraph("", element("code", {}, tree.chosen.text)),
      ...(tree.chosen.histograms.length > 0
        ? tree.chosen.histograms.map(histogramBlock)
        : [paragraph("hint", "Choose a call to see its histograms.")]),
    );
  const tree = new Tree("nest", "Loops and calls", cells, describe);
  const show = (index) => {
    tree.show(loopTreeOf(loops.nests[index].lines));
    const weight = ({ node }) =>
      sum(node.histograms.filter((each) => each.count > 8).map((each) => each.time));
    tree.choose(tree.rows.reduce((best, row) => (weight(row) > weight(best) ? row : best)).node);
    tree.element.scrollTop = (tree.position() - 13) * kRowHeight;
  };
  section.append(
    paragraph(
      "hint",
      "The program as it was folded. A histogram is over the ranks that share it with this one. Its bars have " +
        "about equal counts and show their mean, which is an estimate; count, mean and extremes are exact.",
    ),
    element(
      "div.tools",
      {},
      menu(
        "Of",
        loops.nests.map((nest) => nest.title),
        show,
      ),
    ),
    element("div.pair", {}, tree.element, histograms),
  );
  show(0);
}
