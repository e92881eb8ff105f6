"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = id => document.getElementById(id);

// Strings become text nodes, so nothing from the program is ever read as markup.
function element(tag, properties, ...children) {
  const { style, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  Object.assign(node.style, style);
  for (const child of children.flat()) if (child != null) node.append(child);
  return node;
}
const span = (className, ...children) => element("span", { className }, ...children);
const cell = (className, ...children) => element("td", { className }, ...children);
const card = (title, ...children) => element("section", { className: "card" }, element("h3", {}, title), ...children);
const table = (headings, rows) =>
  element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, rows));
const headings = (...titles) => titles.map(title => element("th", {}, title));
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const place = ({ location, input }) => (location ? `${location.file}:${location.line}` : input ?? "");
const allocations = frame => frame.calls.filter(call => call.outcome === "allocated").length;

// The list.

const largest = data.frames.reduce((most, frame) => Math.max(most, frame.size, frame.stock_size ?? 0), 1);
const bar = (className, size) => element("div", { className, style: { width: `${(100 * size) / largest}%` } });
const columns = [
  { title: "Coroutine", className: "code", key: frame => frame.label,
    show: frame => element("a", { href: `#${data.frames.indexOf(frame)}`, title: frame.name }, frame.label) },
  { title: "Defined at", className: "code faint place", key: place,
    show: frame => element("span", { title: place(frame) }, place(frame).split("/").slice(-2).join("/")) },
  { title: "Suspends", className: "number", key: frame => frame.suspends.length },
  { title: "Allocating calls", className: "number", key: allocations,
    show: frame => (frame.calls.length ? `${allocations(frame)} of ${frame.calls.length}` : "–") },
  { title: "Stock clang", className: "number faint", key: frame => frame.stock_size ?? 0,
    show: frame => frame.stock_size ?? "–", hidden: !data.compared },
  { title: "Bytes", className: "number", key: frame => frame.size },
].filter(column => !column.hidden);
let order = { column: columns.at(-1), descending: true };

const chosen = () => data.frames[Number(location.hash.slice(1))] ?? data.frames[0];

function sortableHeading(column) {
  const isCurrent = order.column === column;
  const onclick = () => {
    order = { column, descending: isCurrent ? !order.descending : column.className.includes("number") };
    showList();
    byId("list").querySelector("[aria-sort] button").focus();
  };
  const ariaSort = isCurrent ? (order.descending ? "descending" : "ascending") : null;
  const className = column.className.includes("number") ? "number" : "";
  return element("th", { className, ariaSort }, element("button", { onclick }, column.title));
}

function listRow(frame) {
  const onclick = () => (location.hash = data.frames.indexOf(frame));
  return element("tr", { className: frame === chosen() ? "chosen" : "", onclick, frame },
    columns.map(column => cell(column.className, (column.show ?? column.key)(frame))),
    cell("bars", bar("bar", frame.size), frame.stock_size == null ? null : bar("bar stock", frame.stock_size)));
}

function showList() {
  const wanted = byId("filter").value.toLowerCase();
  const frames = data.frames.filter(frame => `${frame.name} ${place(frame)}`.toLowerCase().includes(wanted));
  const { compare } = new Intl.Collator("en", { numeric: true });
  frames.sort((a, b) => compare(order.column.key(a), order.column.key(b)) * (order.descending ? -1 : 1));
  const none = element("tr", {}, cell("faint", "No coroutines."));
  byId("list").replaceChildren(
    table([...columns.map(sortableHeading), ...headings("")], frames.length ? frames.map(listRow) : none));
}

// One coroutine.

// Pointing at a node lights it, and every other that has one of its `targets` among its `keys`.
function linked(node, keys, targets = keys) {
  node.keys = keys;
  node.classList.add("linked");
  const light = on => () => {
    for (const other of document.querySelectorAll(".linked"))
      other.classList.toggle("lit", on && other.keys.some(key => targets.includes(key)));
  };
  node.onmouseenter = node.onfocus = light(true);
  node.onmouseleave = node.onblur = light(false);
  return node;
}
const linkedSlot = (node, slot) => linked(node, [slot], [slot, place(slot)]);

function picture(frame) {
  const edges = [...new Set(frame.slots.flatMap(slot => [slot.offset, slot.offset + slot.size]))].sort((a, b) => a - b);
  const rowOf = new Map(edges.map((edge, index) => [edge, index + 2]));
  const width = Math.max(frame.suspends.length, 1);
  // On a linear scale one buffer would leave no room for the name of anything else.
  const heights = edges.slice(1).map((edge, index) => Math.min(140, Math.max(22, 5 * Math.sqrt(edge - edges[index]))));
  const suspends = frame.suspends.map((suspend, number) => {
    const label = suspend.is_final ? "final" : suspend.location ? `line ${suspend.location.line}` : "";
    const style = { gridRow: 1, gridColumn: number + 2 };
    const live = frame.slots.filter(slot => slot.live.some(({ start, end }) => start <= number && number < end));
    const node = element("div", { className: "suspend", style }, element("b", {}, number), span("faint", label));
    return linked(node, [suspend], [suspend, place(suspend), ...live]);
  });
  const offsets = edges.map(edge => element("div", { className: "offset", style: { gridRow: rowOf.get(edge) } }, edge));
  const free = heights.map((_, index) => element("div", { className: "free", style: { gridRow: index + 2 } }));
  const boxes = frame.slots.flatMap(slot =>
    (slot.kind === "padding" ? [{ start: 0, end: width }] : slot.live).map(({ start, end }) => {
      const gridRow = `${rowOf.get(slot.offset)} / ${rowOf.get(slot.offset + slot.size)}`;
      const style = { gridRow, gridColumn: `${start + 2} / ${end + 2}` };
      const title = [slot.label, slot.type, counted(slot.size, "byte"), slot.why].filter(Boolean).join("\n");
      const box = element("div", { className: `slot ${slot.kind}`, style, title, tabIndex: 0 },
        slot.name ?? slot.type ?? slot.label, element("small", {}, `${slot.size} B`));
      return linkedSlot(box, slot);
    }));
  const style = {
    gridTemplateColumns: `max-content repeat(${width}, minmax(52px, 1fr))`,
    gridTemplateRows: `auto ${heights.map(height => `${height}px`).join(" ")} auto`,
  };
  const kinds = [...new Set(frame.slots.map(slot => slot.kind))];
  return card("Bytes (down) at each suspend (across)",
    element("div", { className: "picture", style }, suspends, offsets, free, boxes),
    element("p", { className: "legend" }, kinds.map(kind => span("", span(`swatch ${kind}`), kind)),
      span("", "Heights are not to scale.")));
}

function source(frame) {
  if (!frame.source) {
    const reason = frame.location ? `${frame.location.file} could not be read.` : "The IR has no debug information.";
    return card("Source", element("p", { className: "legend" }, reason));
  }
  return card(frame.location.file, frame.source.map((text, index) => {
    const line = frame.location.line + index;
    const here = place({ location: { ...frame.location, line } });
    const suspends = frame.suspends.filter(suspend => place(suspend) === here);
    const marks = suspends.length ? `▸${suspends.map(suspend => frame.suspends.indexOf(suspend))}` : "";
    const node = element("div", { className: "line code" }, span("faint", line), span("marks", marks), span("text", text));
    return linked(node, [here], [here, ...suspends, ...frame.slots.filter(slot => place(slot) === here)]);
  }));
}

function slots(frame) {
  const row = slot => linkedSlot(element("tr", {},
    cell("number", slot.offset), cell("number", slot.size), cell("code", span(`swatch ${slot.kind}`), slot.label),
    cell("code faint", slot.type), cell("", slot.live_at), cell("", slot.why)), slot);
  return card("What the frame holds",
    table(headings("Offset", "Size", "Name", "Type", "Live at", "Why"), frame.slots.map(row)));
}

function why(call) {
  const notes = call.notes.map(note => `${note.message} (${note.location.file.split("/").pop()}:${note.location.line})`);
  return [call.reason ?? call.not_fused, ...notes, call.advice].filter(Boolean).join("; ");
}

function calls(frame) {
  const row = call => element("tr", {},
    cell(call.outcome === "embedded" ? "embedded-call" : call.outcome, call.outcome),
    cell("code faint", place(call)), cell("code", call.caller), cell("", why(call)));
  return frame.calls.length ? card("Calls", table(headings("Frame is", "Called at", "In", "Why"), frame.calls.map(row))) : null;
}

function showDetail() {
  const frame = chosen();
  if (!frame) return;
  for (const row of byId("list").querySelectorAll("tbody tr")) row.classList.toggle("chosen", row.frame === frame);
  const stock = frame.stock_size == null ? "" : ` (stock clang: ${frame.stock_size})`;
  byId("detail").replaceChildren(element("div", {},
    element("h2", { title: frame.name }, frame.label),
    element("p", {}, `${counted(frame.size, "byte")}${stock}, aligned to ${frame.align} · ${frame.abi} ABI · ${place(frame)}`),
    element("div", { className: "beside" }, picture(frame), source(frame)), calls(frame), slots(frame)));
}

const problems = [
  ...data.failures.map(failure => `${failure.input}: ${failure.message}`),
  ...data.diagnostics.map(diagnostic => `${place(diagnostic)}: ${diagnostic.severity}: ${diagnostic.message}`),
];
byId("problems").append(...problems.map(text => element("div", { className: "card problem" }, text)));
byId("summary").textContent = `${counted(data.frames.length, "coroutine")} in ${counted(data.inputs.length, "file")}`;
byId("filter").oninput = showList;
window.onhashchange = showDetail;
showList();
showDetail();
