// The values behind the three trees. A metric is a sum of terms, and a term is a stored measure, perhaps
// negated, and perhaps only on some kinds of region. For each call path, without callees, a measure has a total
// and, if it is known by rank, a row: a number that all columns share, or else an array.

const kMpiKinds = {
  point_to_point: "Point-to-point",
  completion: "Completion",
  collective: "Collectives",
  barrier: "Barriers",
  one_sided: "One-sided",
  file: "File I/O",
  other_mpi: "Other calls",
};

const negated = (terms) => terms.map((term) => ({ ...term, sign: -term.sign }));
const onKinds = (terms, kinds) => terms.map((term) => ({ ...term, kinds }));

/** Splits the time by the kind of region, and moves the waits under MPI. */
function splitTime(time, waits, paths) {
  const kinds = Object.keys(kMpiKinds).filter((kind) => paths.some((path) => path.region.kind === kind));
  if (kinds.length === 0) return;
  const add = (parent, name, terms, help) => addNode(parent, { name, terms, help, unit: "time" });
  const inMpi = onKinds(time.terms, kinds);
  add(time, "Outside MPI", [...time.terms, ...negated(inMpi)], "Time in all but MPI calls.");
  const mpi = add(time, "MPI", inMpi, "Time in MPI calls.");
  const waited = waits.flatMap((wait) => wait.terms);
  if (waits.length > 0) {
    const waiting = add(mpi, "Waiting", waited, "Time in MPI calls that waited for another rank.");
    waiting.children = waits;
    for (const wait of waits) wait.parent = waiting;
  }
  const apart = waits.length > 0 ? ", apart from the waiting" : "";
  for (const kind of kinds) {
    const calls = kind === "completion" ? "MPI_Wait, MPI_Test and their relatives" : "MPI calls of this kind";
    add(
      mpi,
      kMpiKinds[kind],
      onKinds([...time.terms, ...negated(waited)], [kind]),
      `Time in ${calls}${apart}.`,
    );
  }
}

class ProfileValues {
  constructor(profile, regions) {
    this.columns = profile.columns.length;
    // They come in preorder, so a path and its callees are those from `index` up to `end`.
    this.paths = [];
    profile.paths.forEach(([parent, region], index) =>
      this.paths.push(addNode(this.paths[parent], { index, end: index + 1, region: regions[region] })),
    );
    for (const path of [...this.paths].reverse()) {
      if (path.parent) path.parent.end = Math.max(path.parent.end, path.end);
    }
    this.byKey = new Map();
    const waits = [];
    for (const { key, parent, totals, rows, is_estimated: isEstimated, ...facts } of profile.measures) {
      const metric = addNode(this.byKey.get(parent), {
        ...facts,
        terms: [{ totals, rows, isEstimated, sign: 1 }],
      });
      this.byKey.set(key, metric);
      if (parent === "waiting") waits.push(metric);
    }
    splitTime(this.byKey.get("time"), waits, this.paths);
    this.metrics = [...this.byKey.values()].filter((metric) => !metric.parent);
  }

  /** An open metric stands for what its children leave over. */
  termsOf(metric) {
    return metric.open
      ? [...metric.terms, ...negated(metric.children.flatMap((child) => child.terms))]
      : metric.terms;
  }

  forEachPath(terms, first, end, visit) {
    for (const term of terms) {
      for (let path = first; path < end; ++path) {
        if (!term.kinds || term.kinds.includes(this.paths[path].region.kind)) visit(path, term);
      }
    }
  }

  /** By call path, summed over these columns or all. */
  byPath(terms, columns) {
    const own = new Float64Array(this.paths.length);
    this.forEachPath(terms, 0, own.length, (path, { totals, rows, sign }) => {
      own[path] +=
        sign * (columns ? sum(columns.map((column) => rows[path][column] ?? rows[path])) : totals[path]);
    });
    const whole = own.slice();
    for (let path = own.length; path-- > 0;) {
      if (this.paths[path].parent) whole[this.paths[path].parent.index] += whole[path];
    }
    return { own, whole, total: sum(own) };
  }

  /** By column, for a call path as the tree shows it. */
  byColumn(terms, path) {
    const values = new Float64Array(this.columns);
    this.forEachPath(terms, path.index, path.open ? path.index + 1 : path.end, (index, { rows, sign }) => {
      const row = rows?.[index];
      for (let column = 0; row && column < values.length; ++column)
        values[column] += sign * (row[column] ?? row);
    });
    return values;
  }
}
