// The call tree as a flame graph, of the metric and the ranks that are chosen in the profile.

const kFlameHeight = 22;
const kNarrowestFlame = 0.001;
const kMostFlameLevels = 60;

class FlameView {
  constructor(section, profile) {
    Object.assign(this, { profile, top: null, readout: readout(), caption: element("span", {}) });
    this.field = element("div.flames", { role: "group", "aria-label": "Flame graph" });
    section.append(
      paragraph(
        "hint",
        "Callees lie below their caller, as wide as their share. Click a call, or use the arrow keys " +
          "and Enter, to zoom in.",
      ),
      element(
        "div.tools",
        {},
        button("Zoom out", () => this.zoomTo(null)),
        this.caption,
      ),
      this.field,
      this.readout,
    );
    const beside = (by) => () => {
      const level = this.flames
        .filter((flame) => flame.depth === this.current.depth)
        .sort((a, b) => a.left - b.left);
      this.focus(level[level.indexOf(this.current) + by]);
    };
    onKeys(this.field, {
      ArrowLeft: beside(-1),
      ArrowRight: beside(1),
      ArrowUp: () => this.focus(this.flames.find((flame) => flame.path === this.current.path.parent)),
      ArrowDown: () => this.focus(this.flames.find((flame) => flame.path.parent === this.current.path)),
      Escape: () => this.zoomTo(null, true),
    });
    profile.listeners.push(() => this.paint());
    this.paint();
  }

  focus(flame) {
    flame?.element.focus();
  }

  zoomTo(path, keepsFocus) {
    this.top = path;
    this.paint();
    if (keepsFocus) this.focus(this.current);
  }

  /** The callers of the zoomed path span the whole width. */
  layOut(whole, total) {
    const flames = [];
    for (let path = this.top?.parent; path; path = path.parent) flames.unshift({ path, left: 0, width: 1 });
    flames.splice(0, flames.length - 4);
    flames.forEach((flame, depth) => (flame.depth = depth));
    const full = this.top ? whole[this.top.index] : total;
    const place = (paths, left, depth) => {
      for (const path of paths) {
        const width = whole[path.index] / full;
        if (!(width >= kNarrowestFlame) || depth === kMostFlameLevels) continue;
        flames.push({ path, left, width, depth });
        place(path.children, left, depth + 1);
        left += width;
      }
    };
    place(this.top ? [this.top] : this.profile.callTree.roots, 0, flames.length);
    return flames;
  }

  paint() {
    const { values, terms, rankTree, metricName, knowsRanks } = this.profile;
    const ranks = knowsRanks ? rankTree.chosen : rankTree.roots[0];
    const text = ranks.parent ? this.profile.rankText : this.profile.text;
    const { own, whole, total } = values.byPath(terms, ranks.parent && ranks.columns);
    if (this.top && !(whole[this.top.index] > 0)) this.top = null;
    this.caption.textContent = `${metricName} · ${ranks.parent ? ranks.name : "all ranks"} · ${text(total)}`;
    this.readout.textContent = "";
    this.flames = this.layOut(whole, total);
    this.current = this.flames.find((flame) => flame.path === this.top) ?? this.flames[0];
    for (const flame of this.flames) {
      const { path, left, width, depth } = flame;
      const label =
        `${regionText(path.region)}: ${text(whole[path.index])} (${shareText(whole[path.index], total)}), ` +
        `${text(own[path.index])} without callees`;
      const describe = () => (this.readout.textContent = label);
      flame.element = element(
        "button",
        {
          tabindex: flame === this.current ? 0 : -1,
          "aria-label": label,
          onpointermove: describe,
          onfocus: () => {
            this.current.element.tabIndex = -1;
            this.current = flame;
            flame.element.tabIndex = 0;
            describe();
          },
          onclick: () => this.zoomTo(path, true),
          style: {
            left: `${100 * left}%`,
            width: `${100 * width}%`,
            top: `${depth * kFlameHeight}px`,
            background: path.region.colour,
          },
        },
        width > 0.02 && path.region.name,
      );
    }
    this.field.style.height = `${largest(this.flames.map((flame) => flame.depth + 1)) * kFlameHeight}px`;
    this.field.replaceChildren(...this.flames.map((flame) => flame.element));
  }
}
