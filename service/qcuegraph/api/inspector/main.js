// The inspector's state and controls. Text from a file or a reader is only ever set as textContent.

import { drawMarks } from "./marks.js";
import { asCurl, call, post, upload } from "./service.js";

const $ = (id) => document.getElementById(id);
const BUDGETS = [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, null];
const state = { file: null, status: null, graph: null, page: 1, observation: null };
const running = {};

// Runs one task of a kind at a time, so that a slow reply never overwrites a newer one.
async function latest(kind, task) {
  running[kind]?.abort();
  const { signal } = (running[kind] = new AbortController());
  $("message").textContent = "";
  try {
    await task(signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error.code === "document_not_found" && kind !== "upload") return open(state.file);
    $("message").textContent = error.message;
    if (error.code === "unauthorized") $("key").focus();
  }
}

function showImage(id, blob) {
  URL.revokeObjectURL($(id).src);
  $(id).src = URL.createObjectURL(blob);
}

function query() {
  const budget = BUDGETS[$("budget").value];
  return {
    document: state.status.id,
    question: $("question").value,
    policy: $("form").policy.value,
    ...(budget && { max_image_tokens: budget }),
    ...(!$("follow").checked && { page: state.page }),
  };
}

function open(file) {
  running.observe?.abort();
  Object.assign(state, { file, status: null, graph: null, page: 1 });
  $("name").textContent = file.name;
  $("follow").checked = $("stage").hidden = $("pager").hidden = true;
  clearResult();
  return latest("upload", async (signal) => {
    $("progress").hidden = false;
    $("progress").removeAttribute("value");
    try {
      state.status = await upload(file, signal, ({ pages, pages_done }) => {
        if (pages > 1) Object.assign($("progress"), { max: pages, value: pages_done });
      });
    } finally {
      $("progress").hidden = !signal.aborted;
    }
    $("question").focus();
    observe();
  });
}

async function showPage(number, signal) {
  if (state.graph?.page === number) return;
  const path = `documents/${state.status.id}/pages/${number}`;
  const [graph, image] = await Promise.all([
    call(path, { signal }).then((reply) => reply.json()),
    call(`${path}/image`, { signal }).then((reply) => reply.blob()),
  ]);
  Object.assign(state, { graph, page: number });
  showImage("page", image);
  $("stage").hidden = false;
  $("empty").hidden = true;
  $("pager").hidden = state.status.pages === 1;
  $("page-number").textContent = `Page ${number} of ${state.status.pages}`;
}

function clearResult() {
  running.answer?.abort();
  state.observation = null;
  $("result").hidden = $("ask").disabled = $("curl").disabled = true;
}

function describe(observation, milliseconds) {
  const { view, confidence } = observation;
  const share = Math.round((100 * view.tokens) / view.page_tokens) || "under 1";
  $("tokens").textContent = `${view.tokens} of the page's ${view.page_tokens} (${share}%, ${view.profile})${view.legible ? "" : ", too small to read"}`;
  $("reason").textContent = `${observation.strategy}: ${observation.reason}${confidence === null ? "" : `, confidence ${confidence.toFixed(2)}`}`;
  $("time").textContent = `${milliseconds.toFixed(1)} ms, there and back`;
  $("nodes").replaceChildren(...observation.nodes.map(({ score, role, text }) => {
    const [item, label] = [document.createElement("li"), document.createElement("small")];
    label.textContent = `${score.toFixed(2)} ${role}`;
    item.append(label, text);
    return item;
  }));
  $("result").hidden = $("ask").disabled = $("curl").disabled = false;
}

function observe() {
  const budget = BUDGETS[$("budget").value];
  $("budget").ariaValueText = $("budget-text").textContent = budget ? `${budget} tokens` : "none";
  if (!state.status) return;
  running.answer?.abort();
  $("reply").hidden = $("command").hidden = true;
  latest("observe", async (signal) => {
    const [asked, start] = [query(), performance.now()];
    if (!asked.question.trim()) {
      clearResult();
      await showPage(state.page, signal);
      return drawMarks(state.graph);
    }
    const observation = await (await post("observe", asked, signal)).json();
    const milliseconds = performance.now() - start;
    const [view] = await Promise.all([post("render", asked, signal).then((reply) => reply.blob()), showPage(observation.page, signal)]);
    state.observation = observation;
    drawMarks(state.graph, observation);
    showImage("view", view);
    describe(observation, milliseconds);
  });
}

function ask() {
  latest("answer", async (signal) => {
    $("reply").hidden = false;
    [$("answer").textContent, $("usage").textContent] = ["…", ""];
    const reply = await post("answer", query(), signal).catch((error) => {
      $("reply").hidden ||= !signal.aborted;
      throw error;
    });
    const { answer, note, citations, usage, escalated } = await reply.json();
    $("answer").textContent = answer ?? note;
    $("usage").textContent = `${usage.image_tokens} image tokens${escalated ? ", asked again with more" : ""}${citations.length ? "" : "; no citation"}`;
    if (citations.length) await showPage(citations[0].page, signal);
    drawMarks(state.graph, state.graph.page === state.observation.page ? state.observation : null, citations);
  });
}

function turn(step) {
  state.page = Math.min(Math.max(state.page + step, 1), state.status.pages);
  $("follow").checked = false;
  observe();
}

$("file").addEventListener("change", ({ target }) => target.files[0] && open(target.files[0]));
$("sample").addEventListener("click", async () => {
  $("question").value ||= "What is the balance due?";
  open(new File([await (await fetch("inspector/sample.png")).blob()], "sample.png"));
});
$("key").addEventListener("change", () => state.file && open(state.file));
$("form").addEventListener("input", observe);
$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  ask();
});
$("follow").addEventListener("change", observe);
$("previous").addEventListener("click", () => turn(-1));
$("next").addEventListener("click", () => turn(1));
$("curl").addEventListener("click", () => {
  $("command").hidden = false; // also shown, since a page without TLS may not use the clipboard
  $("command").textContent = asCurl("observe", query());
  navigator.clipboard?.writeText($("command").textContent).catch(() => {});
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (event.dataTransfer.files[0]) open(event.dataTransfer.files[0]);
});
