// The page that is on show, with its marks and its pager.

import { $ } from "./dom.js";
import { drawMarks } from "./marks.js";
import { call, get } from "./service.js";

let graph = null; // of the page on show
let marks = {}; // the observation and the citations, of whichever pages

export const pageOnShow = () => graph?.page ?? 1;

export function clearPage() {
  [graph, marks] = [null, {}];
  $("scroller").hidden = $("pager").hidden = $("legend").hidden = true;
  $("empty").hidden = $("only-this-page").checked = false;
}

export function setMarks(newMarks) {
  marks = newMarks;
  if (graph) drawMarks(graph, marks);
}

// `box` is a part of the page to bring into view.
export async function showPage({ id, pages }, number, signal, box) {
  if (graph?.page !== number) {
    const path = `documents/${id}/pages/${number}`;
    const [fetched, image] = await Promise.all([get(path, signal), call(`${path}/image`, { signal })]);
    signal.throwIfAborted();
    graph = fetched;
    URL.revokeObjectURL($("page").src);
    $("page").src = URL.createObjectURL(image);
    $("stage").style.aspectRatio = `${graph.width} / ${graph.height}`;
    $("scroller").hidden = false;
    $("scroller").scrollTop = 0;
    drawMarks(graph, marks);
  }
  $("empty").hidden = true;
  $("pager").hidden = pages === 1;
  Object.assign($("page-number"), { value: number, max: pages });
  $("page-count").textContent = pages;
  if (box) scrollTo(box);
}

// Only the page's own pane moves, so that the question stays where it is being typed.
function scrollTo([, y0, , y1]) {
  const middle = ((y0 + y1) / 2 / graph.height) * $("stage").offsetHeight;
  $("scroller").scrollTop = middle - $("scroller").clientHeight / 2;
}
