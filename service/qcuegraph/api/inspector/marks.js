// Draws an observation and citations over their page.

import { $ } from "./dom.js";

const CLEARANCE = 0.15; // around a line of text, in its own heights

function add(tag, kind, attributes) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries({ class: kind, ...attributes })) shape.setAttribute(name, value);
  $("marks").append(shape);
}

function addRectangle(kind, [x0, y0, x1, y1], more = {}) {
  add("rect", kind, { x: x0, y: y0, width: x1 - x0, height: y1 - y0, ...more });
}

function withClearance([x0, y0, x1, y1]) {
  const margin = CLEARANCE * Math.min(x1 - x0, y1 - y0);
  return [x0 - margin, y0 - margin, x1 + margin, y1 + margin];
}

// The part of a straight stroke that is inside a box, from 0 at its start to 1 at its end. It is empty if enter > leave.
function partInside(start, end, box) {
  let [enter, leave] = [0, 1];
  for (const axis of [0, 1]) {
    const length = end[axis] - start[axis] || 1e-9;
    const [first, second] = [box[axis], box[axis + 2]].map((side) => (side - start[axis]) / length);
    enter = Math.max(enter, Math.min(first, second));
    leave = Math.min(leave, Math.max(first, second));
  }
  return { enter, leave };
}

// A straight stroke that breaks off wherever it would cross text.
function addStroke(kind, start, end, textBoxes) {
  const crossings = textBoxes.map((box) => partInside(start, end, box)).filter(({ enter, leave }) => enter < leave);
  const pointAt = (share) => start.map((from, axis) => from + share * (end[axis] - from));
  let drawnTo = 0;
  for (const { enter, leave } of [...crossings.sort((a, b) => a.enter - b.enter), { enter: 1, leave: 1 }]) {
    if (enter > drawnTo) {
      const [[x1, y1], [x2, y2]] = [pointAt(drawnTo), pointAt(enter)];
      add("line", kind, { x1, y1, x2, y2 });
    }
    drawnTo = Math.max(drawnTo, leave);
  }
}

// The point of a box that is nearest to the middle of another.
function facing([x0, y0, x1, y1], other) {
  const within = (low, value, high) => Math.min(Math.max(value, low), high);
  return [within(x0, (other[0] + other[2]) / 2, x1), within(y0, (other[1] + other[3]) / 2, y1)];
}

function drawObservation(graph, observation) {
  const best = observation.scores.reduce((most, score) => Math.max(most, score), 1e-9);
  // Where the service is not sure, its best guess is not painted as if it were.
  const scale = observation.strategy === "focus" ? best : Math.max(best, 1);
  for (const node of observation.branch === "text" ? graph.nodes : observation.nodes) {
    const score = observation.scores[node.id];
    if (score > 0) addRectangle("score", node.box, { "fill-opacity": 0.55 * Math.sqrt(score / scale) });
  }
  if (observation.strategy === "full") return;

  const textBoxes = graph.nodes.map(({ box }) => withClearance(box));
  const [x0, y0, x1, y1] = observation.box;
  const corners = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
  corners.forEach((corner, place) => addStroke("box", corners.at(place - 1), corner, textBoxes));
  for (const region of observation.regions) addRectangle("region", region);

  // A whole thing has many lines, so only those that match the question get an edge. The paper's regions have few.
  const isPaper = observation.confidence === null;
  for (const node of observation.nodes.filter(({ via, role }) => via !== null && (isPaper || role === "anchor"))) {
    const from = graph.nodes[node.via].box;
    addStroke("edge", facing(from, node.box), facing(node.box, from), textBoxes);
  }
}

export function drawMarks(graph, { observation, citations = [] }) {
  $("marks").replaceChildren();
  $("marks").setAttribute("viewBox", `0 0 ${graph.width} ${graph.height}`);
  if (observation?.page === graph.page) drawObservation(graph, observation);
  for (const { page, box } of citations) if (page === graph.page) addRectangle("citation", box);
  $("legend").hidden = !$("marks").children.length;
}
