// The panel beside the page: what the reader gets or got, and what it answered.

import { $, element, say } from "./dom.js";
import * as wording from "./wording.js";

const ENLARGED_PX = 1100; // the width to which a small view is enlarged, by a whole factor

let previewUrl = "";

// The panel is dimmed from a change in the form until its result is there.
export const markStale = () => ($("result").ariaBusy = true);
export const isCurrentPreview = () => $("result").ariaBusy !== "true" && $("reply").hidden;

export function clearPanel() {
  $("result").hidden = true;
  $("views").replaceChildren();
}

function enlarge(image, caption) {
  const zoom = Math.max(1, Math.floor(ENLARGED_PX / image.naturalWidth));
  $("enlarged-caption").textContent = `${caption}. It is ${image.naturalWidth} × ${image.naturalHeight} pixels.`;
  $("enlarged-view").replaceChildren(element("img", { src: image.src, alt: caption, width: zoom * image.naturalWidth }));
  $("enlarged").showModal();
}

function figureOf(view) {
  const caption = wording.viewCaption(view);
  const image = element("img", { src: view.image, alt: caption });
  const button = element("button", { type: "button", title: "Enlarge", onclick: () => enlarge(image, caption) }, image);
  return element("figure", {}, button, element("figcaption", {}, caption));
}

function folded(title, text) {
  return element("details", {}, element("summary", {}, title), element("pre", {}, text));
}

function show(part, title, cost, views) {
  $("reply").hidden = part !== "reply";
  $("choice").hidden = part !== "choice";
  say("sent-title", title);
  say("tokens", cost);
  $("views").replaceChildren(...views);
  $("result").hidden = $("result").ariaBusy = false;
  $("result").scrollTop = 0;
}

export function showObservation(observation, image, milliseconds, mayAddPages) {
  const { page, view, nodes } = observation;
  URL.revokeObjectURL(previewUrl);
  previewUrl = URL.createObjectURL(image);
  say("reason", wording.reasonSentence(observation));
  say("time", `Chosen in ${milliseconds.toFixed(1)} ms, there and back.`);
  say("nodes-title", nodes.length ? `What was chosen on page ${page}` : "");
  $("nodes").replaceChildren(
    ...nodes.map(({ score, role, text }) => element("li", {}, element("small", {}, `${score.toFixed(2)} ${role}`), text)),
  );
  show("choice", "What the reader gets", wording.plannedCost(view, mayAddPages), [figureOf({ ...view, page, image: previewUrl })]);
}

function showCalls(result) {
  const views = result.calls.flatMap(({ views, prompt, reply }, place) => [
    result.calls.length > 1 ? element("h3", {}, `Call ${place + 1}`) : "",
    ...views.map(figureOf),
    folded("The prompt and the reply", `${prompt}\n\n→ ${reply}`),
  ]);
  say("note", wording.noteSentence(result.note, result.pages_shown));
  show("reply", "What the reader got", wording.spentCost(result), views);
}

export function showAnswer(result) {
  say("answer", result.answer);
  say("source", result.answer && wording.sourceSentence(result.citations));
  $("values").replaceChildren();
  showCalls(result);
}

function valueAt(pointer, data) {
  const steps = pointer.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return steps.reduce((part, step) => part[step], data);
}

function rowOf(pointer, value, { verified, citations }, goTo) {
  let check = element("span", { className: "unverified" }, "not found on the pages shown");
  if (typeof value === "boolean") check = "not checked";
  if (value === null) check = "the reader gave none";
  if (verified) {
    const onclick = () => goTo(citations[0]);
    check = element("button", { type: "button", className: "link", onclick }, `found on page ${citations[0].page}`);
  }
  return element("tr", {}, ...[pointer.slice(1), String(value ?? "–"), check].map((cell) => element("td", {}, cell)));
}

// `goTo` takes a citation, and shows it on its page.
export function showExtraction(result, goTo) {
  const fields = Object.entries(result.fields);
  say("answer", fields.length ? "" : "The reader found nothing to fill in.");
  $("values").replaceChildren(...fields.map(([pointer, field]) => rowOf(pointer, valueAt(pointer, result.data), field, goTo)));
  $("source").replaceChildren(folded("The data, as JSON", JSON.stringify(result.data, null, 2)));
  $("source").hidden = false;
  showCalls(result);
}
