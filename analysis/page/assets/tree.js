// A tree for mouse and keyboard. Only the rows in sight exist, so its size does not matter.

const kRowHeight = 24;

/** A node has `children`, and `open` if they are shown. `cells(node)` gives the content of its row. */
class Tree {
  constructor(id, label, cells, onChange) {
    Object.assign(this, { id, cells, onChange, rows: [], chosen: null });
    this.sheet = element("div", { role: "presentation" });
    this.element = element(
      "div.tree",
      { id, role: "tree", tabindex: 0, "aria-label": label, onscroll: () => this.paint() },
      this.sheet,
    );
    const step = (by) => () =>
      this.choose(this.rows[clamp(this.position() + by, 0, this.rows.length - 1)].node);
    onKeys(this.element, {
      ArrowDown: step(1),
      ArrowUp: step(-1),
      PageDown: step(12),
      PageUp: step(-12),
      End: step(Infinity),
      Home: step(-Infinity),
      ArrowRight: () => (this.chosen.open ? step(1)() : this.toggle(this.chosen)),
      ArrowLeft: () =>
        this.chosen.open ? this.toggle(this.chosen) : this.choose(this.chosen.parent ?? this.chosen),
      Enter: () => this.toggle(this.chosen),
      " ": () => this.toggle(this.chosen),
    });
  }

  show(roots, chosen = roots[0]) {
    Object.assign(this, { roots, chosen });
    this.list();
  }

  position() {
    return this.rows.findIndex((row) => row.node === this.chosen);
  }

  /** Opens what hides the node. */
  choose(node) {
    this.chosen = node;
    for (let above = node.parent; above; above = above.parent) above.open = true;
    this.onChange();
    this.list();
    const top = this.position() * kRowHeight;
    const view = this.element;
    view.scrollTop = clamp(view.scrollTop, top + kRowHeight - view.clientHeight, top);
    this.paint();
  }

  toggle(node) {
    node.open = !node.open && node.children.length > 0;
    for (let above = this.chosen.parent; above; above = above.parent) {
      if (!above.open) this.chosen = above;
    }
    this.onChange();
    this.list();
  }

  list() {
    this.rows = [];
    const pending = this.roots.map((node) => ({ node, depth: 0 })).reverse();
    while (pending.length > 0) {
      const { node, depth } = pending.pop();
      this.rows.push({ node, depth });
      if (!node.open) continue;
      for (let index = node.children.length; index-- > 0;)
        pending.push({ node: node.children[index], depth: depth + 1 });
    }
    this.sheet.style.height = `${this.rows.length * kRowHeight}px`;
    this.paint();
  }

  paint() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / kRowHeight) - 4);
    const shown = this.rows.slice(first, first + 30);
    // Deep rows would have no room left for their names.
    const indent = Math.min(
      14,
      (0.4 * this.element.clientWidth) / largest(shown.map((row) => row.depth + 1)),
    );
    this.sheet.replaceChildren(...shown.map((row, index) => this.rowOf(row, first + index, indent)));
    this.element.setAttribute("aria-activedescendant", `${this.id}-${this.position()}`);
  }

  rowOf({ node, depth }, index, indent) {
    const onmousedown = (event) => {
      event.preventDefault();
      this.element.focus({ preventScroll: true });
      if (event.target.matches(".twisty") || event.detail === 2) this.toggle(node);
      else this.choose(node);
    };
    return element(
      "div.row",
      {
        id: `${this.id}-${index}`,
        role: "treeitem",
        onmousedown,
        "aria-level": depth + 1,
        "aria-selected": node === this.chosen,
        "aria-expanded": node.children.length > 0 ? Boolean(node.open) : undefined,
        style: { top: `${index * kRowHeight}px`, paddingLeft: `${2 + depth * indent}px` },
      },
      element("span.twisty", { "aria-hidden": true }),
      this.cells(node),
    );
  }
}

function addNode(parent, node) {
  Object.assign(node, { parent, children: [] });
  parent?.children.push(node);
  return node;
}
