// The metric, call and rank trees. What is chosen in one is what those to its right break down.

/** All ranks, their hosts if there are several, and the ranks. Each node lists its columns. */
function rankTreeOf(columns) {
  const all = addNode(null, { name: "All ranks", columns: [], open: true });
  const names = new Set(columns.map((column) => column.host));
  if (names.size === 1 && columns[0].host) all.name += `, on ${columns[0].host}`;
  const hosts = new Map(
    [...(names.size > 1 ? names : [])].map((name) => [
      name,
      addNode(all, { name: name || "unknown host", columns: [], open: columns.length <= 64 }),
    ]),
  );
  const ranks = columns.map(({ first, last, host }, index) => {
    const rank = addNode(hosts.get(host) ?? all, { name: ranksText(first, last), first, last, columns: [] });
    for (let node = rank; node; node = node.parent) node.columns.push(index);
    return rank;
  });
  return { all, ranks };
}

const rootOf = (node) => (node.parent ? rootOf(node.parent) : node);

class ProfileView {
  constructor(section, profile, regions) {
    this.section = section;
    this.values = new ProfileValues(profile, regions);
    this.listeners = [];
    const { all, ranks } = rankTreeOf(profile.columns);
    this.ranks = ranks;
    this.lacksRanks = profile.lacks_ranks;
    this.metricTree = new Tree(
      "metrics",
      "Metrics",
      (metric) => this.metricCells(metric),
      () => this.onMetric(),
    );
    this.callTree = new Tree(
      "calls",
      "Call paths",
      (path) => this.pathCells(path),
      () => this.onPath(),
    );
    this.rankTree = new Tree(
      "ranks",
      "Ranks",
      (node) => this.rankCells(node),
      () => this.tell(),
    );
    const pane = (title, tree) =>
      element("div", {}, element("h3", {}, title), tree.element, (tree.readout = readout()));
    section.append(
      paragraph(
        "hint",
        "A closed metric or call includes all below it; an open one shows only its own part. " +
          "What you choose in one tree is broken down in those to its right.",
      ),
      element(
        "div.panes",
        {},
        pane("Metric", this.metricTree),
        pane("Call path", this.callTree),
        pane("Rank", this.rankTree),
      ),
    );

    const roots = this.values.paths.filter((path) => !path.parent);
    this.metricTree.show(this.values.metrics);
    Object.assign(this.callTree, { roots, chosen: this.openHotPath(roots) });
    Object.assign(this.rankTree, { roots: [all], chosen: all });
    this.onMetric();
  }

  /** Returns the call path at its end. */
  openHotPath(roots) {
    const { whole, total } = this.values.byPath(this.values.metrics[0].terms);
    const hottest = (paths) =>
      paths.reduce((best, path) => (whole[path.index] > whole[best.index] ? path : best));
    let path = hottest(roots);
    for (let depth = 0; depth < 8 && path.children.length > 0; ++depth) {
      const next = hottest(path.children);
      if (depth > 0 && whole[next.index] < total / 5) break;
      path.open = true;
      path = next;
    }
    return path;
  }

  onMetric() {
    const metric = this.metricTree.chosen;
    this.terms = this.values.termsOf(metric);
    this.text = unitTexts[metric.unit];
    this.knowsRanks = this.terms.every((term) => term.rows);
    this.rankText = this.terms.some((term) => term.isEstimated)
      ? (value) => `≈ ${this.text(value)}`
      : this.text;
    this.metricName = metric.open ? `${metric.name}, without its parts` : metric.name;
    this.byPath = this.values.byPath(this.terms);
    const falling = (a, b) => this.byPath.whole[b.index] - this.byPath.whole[a.index] || a.index - b.index;
    this.callTree.roots.sort(falling);
    for (const path of this.values.paths) path.children.sort(falling);
    this.metricTree.readout.textContent = metric.help;
    this.callTree.list();
    this.onPath();
  }

  onPath() {
    const path = this.callTree.chosen;
    const { own, whole } = this.byPath;
    this.callTree.readout.textContent =
      `${regionText(path.region)}: ${this.text(whole[path.index])} with callees, ` +
      `${this.text(own[path.index])} without.`;
    this.byColumn = this.values.byColumn(this.terms, path);
    this.rankTotal = sum(this.byColumn);
    this.rankMost = largest(this.byColumn);
    this.rankTree.readout.textContent = this.knowsRanks
      ? this.spreadText()
      : "The file has this only as a sum.";
    this.rankTree.list();
    this.tell();
  }

  /** The last group may have fewer ranks, so only single ranks are compared. */
  spreadText() {
    const values = this.byColumn;
    if (values.length < 2 || this.ranks[0].last > 0 || this.lacksRanks) return "";
    const holder = (pick) => {
      const value = values.reduce((a, b) => pick(a, b));
      return `${this.rankText(value)} (${this.ranks[values.indexOf(value)].name})`;
    };
    return `Least ${holder(Math.min)}, mean ${this.rankText(this.rankTotal / values.length)}, most ${holder(Math.max)}.`;
  }

  tell() {
    for (const listener of this.listeners) listener();
  }

  metricCells(metric) {
    const value = this.values.byPath(this.values.termsOf(metric)).total;
    return valueCells(
      metric.name,
      unitTexts[metric.unit],
      value,
      this.values.byPath(rootOf(metric).terms).total,
    );
  }

  pathCells(path) {
    const { own, whole, total } = this.byPath;
    return valueCells(path.region.name, this.text, (path.open ? own : whole)[path.index], total);
  }

  /** Bars of ranks are against the largest, or else those of a thousand ranks would all be empty. */
  rankCells(node) {
    if (!this.knowsRanks) return element("span.name", {}, node.name);
    const value = sum(node.columns.map((column) => this.byColumn[column]));
    return valueCells(
      node.name,
      this.rankText,
      value,
      this.rankTotal,
      node.children.length > 0 ? this.rankTotal : this.rankMost,
    );
  }

  /** `callpath` has names. It goes as far along them as the tree does. */
  reveal(key, callpath, rank) {
    const metric = this.values.byKey.get(key);
    if (metric) this.metricTree.choose(Object.assign(metric, { open: false }));
    let path = { children: this.callTree.roots };
    for (const name of callpath) {
      const next = path.children.find((child) => child.region.name === name);
      if (!next) break;
      path = next;
    }
    if (path.region) this.callTree.choose(Object.assign(path, { open: path.children.length > 0 }));
    const node = this.ranks.find(({ first, last }) => rank >= first && rank <= last);
    this.rankTree.choose(node ?? this.rankTree.roots[0]);
    this.section.scrollIntoView();
    this.callTree.element.focus({ preventScroll: true });
  }
}

const regionText = ({ name, place }) => (place ? `${name} (${place})` : name);

function valueCells(name, text, value, total, fullBar = total) {
  return [
    element("span.name", { title: name }, name),
    element("span.value", {}, text(value)),
    element("span.share", {}, shareText(value, total)),
    meter(value / fullBar),
  ];
}
