// Draws an observation over its page.

const svg = document.getElementById("marks");

function add(tag, kind, attributes) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries({ class: kind, ...attributes })) shape.setAttribute(name, value);
  svg.append(shape);
}

function outline(kind, [x0, y0, x1, y1], more = {}) {
  add("rect", kind, { x: x0, y: y0, width: x1 - x0, height: y1 - y0, ...more });
}

// The point of a box that is nearest to the middle of another.
function facing([x0, y0, x1, y1], other) {
  const within = (low, value, high) => Math.min(Math.max(value, low), high);
  return [within(x0, (other[0] + other[2]) / 2, x1), within(y0, (other[1] + other[3]) / 2, y1)];
}

export function drawMarks(graph, observation, citations = []) {
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${graph.width} ${graph.height}`);
  if (observation) {
    const best = Math.max(...observation.scores, 1e-9);
    for (const node of observation.branch === "text" ? graph.nodes : observation.nodes) {
      outline("score", node.box, { "fill-opacity": 0.55 * Math.sqrt(observation.scores[node.id] / best) });
    }
    for (const region of observation.regions) outline("region", region);
    outline("box", observation.box);
    // A whole thing has many lines, so only those that match the question get an edge. The paper's regions have few.
    const isPaper = observation.confidence === null;
    for (const node of observation.nodes.filter(({ via, role }) => via !== null && (isPaper || role === "anchor"))) {
      const from = graph.nodes[node.via].box;
      const [[x1, y1], [x2, y2]] = [facing(from, node.box), facing(node.box, from)];
      add("line", "edge", { x1, y1, x2, y2 });
    }
  }
  for (const { page, box } of citations) if (page === graph.page) outline("citation", box);
}
