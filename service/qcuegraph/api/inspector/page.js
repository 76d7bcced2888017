// The page that is on show, with its marks and its pager.

import { $ } from "./dom.js";
import { drawMarks } from "./marks.js";
import { call, get } from "./service.js";

const MIN_LIKELY_SCORE = 0.05; // of a line that is worth scrolling to

let graph = null; // of the page on show
let wanted = 1; // the page that was last asked for, which may still be on its way
let marks = {}; // the observation and the citations, of whichever pages

export const wantedPage = () => wanted;
export const wantPage = (number) => ($("page-number").value = wanted = number);

export function clearPage() {
  [graph, wanted, marks] = [null, 1, {}];
  $("scroller").hidden = $("pager").hidden = $("legend").hidden = $("empty").hidden = true;
  $("only-this-page").checked = false;
}

export function setMarks(newMarks) {
  marks = newMarks;
  if (graph) drawMarks(graph, marks);
}

// `box` is a part of the page to bring into view.
export async function showPage({ id, pages }, number, signal, box) {
  wantPage(number);
  if (graph?.page !== number) {
    const path = `documents/${id}/pages/${number}`;
    const [fetched, image] = await Promise.all([get(path, signal), call(`${path}/image`, { signal })]).catch((error) => {
      if (!signal.aborted) wantPage(graph?.page ?? 1);
      throw error;
    });
    signal.throwIfAborted();
    graph = fetched;
    URL.revokeObjectURL($("page").src);
    $("page").src = URL.createObjectURL(image);
    $("stage").style.aspectRatio = `${graph.width} / ${graph.height}`;
    $("scroller").hidden = false;
    $("scroller").scrollTop = 0;
    drawMarks(graph, marks);
  }
  $("pager").hidden = pages === 1;
  $("page-number").max = $("page-count").textContent = pages;
  if (box) scrollTo(box);
}

// For an observation of the page on show. One of the whole page chooses no lines, but still scores them.
export function scrollToEvidence({ nodes, scores, branch }) {
  const best = scores.reduce((found, score, id) => (score > scores[found] ? id : found), 0);
  const likeliest = nodes[0] ?? (branch === "text" && scores[best] >= MIN_LIKELY_SCORE && graph.nodes[best]);
  if (likeliest) scrollTo(likeliest.box);
}

// Only the page's own pane moves, so that the question stays where it is being typed.
function scrollTo([, y0, , y1]) {
  const middle = ((y0 + y1) / 2 / graph.height) * $("stage").offsetHeight;
  $("scroller").scrollTop = middle - $("scroller").clientHeight / 2;
}
