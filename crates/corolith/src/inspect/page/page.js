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

const verdict = (own, stock) => (stock == null || own === stock ? "" : own < stock ? "better" : "worse");
data.frames.forEach((frame, index) => (frame.index = index));

// A browser takes seconds to lay out thousands of rows, so a long table begins with its first ones.
const ROWS_AT_ONCE = 200;
function rowsOf(items, row, start = 0) {
  const end = start + ROWS_AT_ONCE;
  const rows = items.slice(start, end).map(row);
  if (end >= items.length) return rows;
  const onclick = () => more.replaceWith(...rowsOf(items, row, end));
  const button = element("button", { className: "more", onclick }, `Show more (${items.length - end} left)`);
  const more = element("tr", {}, element("td", { colSpan: rows[0].cells.length }, button));
  return [...rows, more];
}

// The totals.

function total({ title, own, stock, change }) {
  return element("div", { className: "card total" }, element("b", {}, own.toLocaleString("en")),
    span(verdict(own, stock), change), span("faint", `stock clang: ${stock?.toLocaleString("en") ?? "–"}`),
    element("p", {}, title));
}

// The list.

const largest = data.frames.reduce((most, frame) => Math.max(most, data.compared ? frame.held : frame.size, frame.stock_held ?? 0), 1);
const bar = (className, size) => element("div", { className, style: { width: `${(100 * size) / largest}%` } });
const columns = [
  { title: "Coroutine", className: "code", key: frame => frame.label,
    show: frame => element("a", { href: `#${frame.index}`, title: frame.name }, frame.label) },
  { title: "Defined at", className: "code faint place", key: place,
    show: frame => element("span", { title: place(frame) }, place(frame).split("/").slice(-2).join("/")) },
  { title: "Suspends", className: "number", key: frame => frame.suspends.length },
  { title: "Allocating calls", className: "number", key: allocations,
    show: frame => (frame.calls.length ? `${allocations(frame)} of ${frame.calls.length}` : "–") },
  { title: "Bytes", className: "number", key: frame => frame.size, hint: "Its own frame, with those embedded in it" },
  { title: "Held", className: "number", key: frame => frame.held, hidden: !data.compared,
    hint: "Its frame and those of all that it awaits, at the most",
    show: frame => span(verdict(frame.held, frame.stock_held), frame.held) },
  { title: "Stock", className: "number faint", key: frame => frame.stock_held ?? 0, hidden: !data.compared,
    hint: "What it holds with stock clang", show: frame => frame.stock_held ?? "–" },
].filter(column => !column.hidden);
let order = { column: columns.find(column => column.title === "Bytes"), descending: true };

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
  return element("th", { className, ariaSort }, element("button", { onclick, title: column.hint ?? "" }, column.title));
}

function listRow(frame) {
  const onclick = () => (location.hash = frame.index);
  return element("tr", { className: frame === chosen() ? "chosen" : "", onclick, frame },
    columns.map(column => cell(column.className, (column.show ?? column.key)(frame))),
    cell("bars", bar("bar", data.compared ? frame.held : frame.size),
      frame.stock_held == null ? null : bar("bar stock", frame.stock_held)));
}

function showList() {
  const wanted = byId("filter").value.toLowerCase();
  const frames = data.frames.filter(frame => `${frame.name} ${place(frame)}`.toLowerCase().includes(wanted));
  const { compare } = new Intl.Collator("en", { numeric: true });
  frames.sort((a, b) => compare(order.column.key(a), order.column.key(b)) * (order.descending ? -1 : 1));
  const none = element("tr", {}, cell("faint", "No coroutines."));
  byId("list").replaceChildren(
    table([...columns.map(sortableHeading), ...headings("")], frames.length ? rowsOf(frames, listRow) : none));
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

const SUSPEND_LABELS = {
  "initial": "initial", "final": "final", "handover": "handover",
  "unhandled-exception": "thrown", "child-exception": "child threw",
};

function picture(frame) {
  const edges = [...new Set(frame.slots.flatMap(slot => [slot.offset, slot.offset + slot.size]))].sort((a, b) => a - b);
  const rowOf = new Map(edges.map((edge, index) => [edge, index + 2]));
  const width = Math.max(frame.suspends.length, 1);
  // On a linear scale one buffer would leave no room for the name of anything else.
  const heights = edges.slice(1).map((edge, index) => Math.min(140, Math.max(22, 5 * Math.sqrt(edge - edges[index]))));
  const suspends = frame.suspends.map((suspend, number) => {
    const label = SUSPEND_LABELS[suspend.kind] ?? (suspend.location ? `line ${suspend.location.line}` : "");
    const title = [place(suspend), frame.suspend_texts[number]].filter(Boolean).join("\n");
    const style = { gridRow: 1, gridColumn: number + 2 };
    const live = frame.slots.filter(slot => slot.live.some(({ start, end }) => start <= number && number < end));
    const node = element("div", { className: "suspend", style, title }, element("b", {}, number), span("faint", label));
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
        slot.caption, element("small", {}, `${slot.size} B`));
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
  const margin = frame.source[0].match(/^\s*/)[0];
  const dedented = frame.source.map(text => (text.startsWith(margin) ? text.slice(margin.length) : text));
  return card(frame.location.file, dedented.map((text, index) => {
    const line = frame.location.line + index;
    const here = place({ location: { ...frame.location, line } });
    const suspends = frame.suspends.filter(suspend => place(suspend) === here && suspend.kind !== "unhandled-exception");
    const marks = suspends.length ? `▸${suspends.map(suspend => frame.suspends.indexOf(suspend))}` : "";
    const node = element("div", { className: "line code" }, span("faint", line), span("marks", marks), span("text", text));
    return linked(node, [here], [here, ...suspends, ...frame.slots.filter(slot => place(slot) === here)]);
  }));
}

function slots(frame) {
  const row = slot => linkedSlot(element("tr", {},
    cell("number", slot.offset), cell("number", slot.size), cell("code", span(`swatch ${slot.kind}`), slot.label),
    cell("code faint", element("span", { title: slot.type ?? "" }, slot.type_label)), cell("", slot.live_at), cell("", slot.why)), slot);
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
    cell("code faint", `${place(call)}${call.location?.column ? `:${call.location.column}` : ""}`),
    cell("code", element("span", { title: call.caller }, call.caller_label)), cell("", why(call)));
  return frame.calls.length ? card("Calls", table(headings("Frame is", "Called at", "In", "Why"), rowsOf(frame.calls, row))) : null;
}

function chains(frame) {
  const link = ({ coroutine, label, called_at, beside }, position) => span("",
    span("faint", called_at ? `:${called_at.line}` : "", position > 0 ? " › " : ""),
    coroutine == null ? label : element("a", { href: `#${coroutine}`, ariaCurrent: coroutine === frame.index ? "true" : null }, label),
    beside > 0 ? element("span", { className: "faint", title: `Awaited together with ${beside} more` }, ` (+${beside})`) : null);
  const pair = (own, stock) => [cell(`number ${verdict(own, stock)}`, own), cell("number faint", stock ?? "–")];
  const row = chain => element("tr", {},
    pair(chain.bytes, chain.stock_bytes), pair(chain.allocations, chain.stock_allocations),
    cell("code chain", chain.links.map(link), chain.recurs ? span("faint", " (and so on)") : null));
  if (!data.compared || !frame.chains.length) return null;
  return card("Chains of awaits that it is in",
    table(headings("Held", "Stock", "Allocations", "Stock", "Chain"), rowsOf(frame.chains.map(index => data.chains[index]), row)));
}

function showDetail() {
  const frame = chosen();
  if (!frame) return;
  for (const row of byId("list").querySelectorAll("tbody tr")) row.classList.toggle("chosen", row.frame === frame);
  frame.slots.forEach((slot, index) => Object.assign(slot, frame.slot_texts[index]));
  const comparison = frame.stock_size == null ? null : element("p", {},
    `With all that it awaits: up to ${frame.held} bytes. With stock clang: ${frame.stock_held ?? "–"}, of which ${frame.stock_size} are its frame.`);
  byId("detail").replaceChildren(element("div", {},
    element("h2", { title: frame.name }, frame.label),
    element("p", {}, `${counted(frame.size, "byte")}, aligned to ${frame.align} · ${frame.abi} ABI · ${place(frame)}`),
    comparison,
    element("div", { className: "beside" }, picture(frame), source(frame)), chains(frame), calls(frame), slots(frame)));
}

const problems = [
  ...data.failures.map(failure => `${failure.input}: ${failure.message}`),
  ...data.diagnostics.map(diagnostic => `${place(diagnostic)}: ${diagnostic.severity}: ${diagnostic.message}`),
  ...data.unchecked.map(gap => `${place(gap) || "corolith"}: error: cannot check: ${gap.message}`),
];
byId("problems").append(...problems.map(text => element("div", { className: "card problem" }, text)));
if (data.compared) byId("totals").append(element("div", { className: "totals" }, data.totals.map(total)),
  ...data.notes.map(note => element("p", { className: "note" }, note)));
byId("summary").textContent = `${counted(data.frames.length, "coroutine")} in ${counted(data.inputs.length, "file")}`;
byId("filter").oninput = showList;
window.onhashchange = showDetail;
showList();
showDetail();
