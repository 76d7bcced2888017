// What each control does, and the order in which things happen.

import { $, say } from "./dom.js";
import * as form from "./form.js";
import { clearPage, pageOnShow, setMarks, showPage } from "./page.js";
import { clearPanel, showAnswer, showExtraction, showObservation } from "./panel.js";
import { asCurl, asJson, call, get, key, post, upload } from "./service.js";
import { errorSentence, progressSentence } from "./wording.js";

const state = {
  file: null,
  document: null, // its status, once it has been read
  hasReader: false,
  isAsking: false,
  wantedPage: 1, // which runs ahead of the page on show when pages are turned quickly
};
const running = {}; // an AbortController for each lane: "open", "result", "page" and "copy"
const doing = new Map(); // what each task is waiting for, by its signal

function showProgress(signal, text, fraction) {
  text ? doing.set(signal, { text, fraction }) : doing.delete(signal);
  const latest = [...doing.values()].at(-1);
  $("working").hidden = !latest;
  $("doing").textContent = latest?.text ?? "";
  latest?.fraction ? ($("progress").value = latest.fraction) : $("progress").removeAttribute("value");
}

function updateButtons() {
  $("curl").disabled = !state.document || !form.isFilledIn();
  $("ask").disabled = $("curl").disabled || !state.hasReader;
  $("ask").ariaDisabled = state.isAsking; // not `disabled`, which would take the focus away
}

function clearResult() {
  clearPanel();
  setMarks({});
}

// A lane runs one task at a time, so that a slow reply never overwrites a newer one.
async function run(lane, task) {
  running[lane]?.abort();
  const { signal } = (running[lane] = new AbortController());
  say("message", "");
  try {
    await task(signal).catch(async (error) => {
      if (error.code !== "document_not_found" || !state.document) throw error;
      await uploadFile(signal); // it has expired
      await task(signal);
    });
  } catch (error) {
    if (signal.aborted) return;
    if (lane === "result") clearResult();
    say("message", errorSentence(error));
    if (error.code === "unauthorized") $("key").focus();
  } finally {
    showProgress(signal, "");
  }
}

async function loadReader(signal) {
  const reader = await get("reader", signal);
  state.hasReader = $("no-reader").hidden = reader.is_set;
  form.offerBudgetsFrom(reader.min_image_tokens);
  updateButtons();
}

async function uploadFile(signal) {
  showProgress(signal, "Sending the file…");
  const onProgress = (status) => showProgress(signal, progressSentence(status), status.pages_done / status.pages);
  const uploaded = await upload(state.file, signal, onProgress);
  signal.throwIfAborted();
  state.document = uploaded;
}

// `getFile` gives a File, or a promise of one.
function open(getFile) {
  for (const controller of Object.values(running)) controller.abort();
  Object.assign(state, { document: null, wantedPage: 1 });
  clearPage();
  refresh();
  run("open", async (signal) => {
    const file = await getFile(signal);
    signal.throwIfAborted();
    state.file = file;
    say("name", file.name);
    await loadReader(signal);
    await uploadFile(signal);
    refresh();
  });
}

function openOwn(file) {
  form.dropSuggestion();
  $("question").focus();
  open(() => file);
}

async function jumpTo(page, signal, box) {
  running.page?.abort();
  state.wantedPage = page;
  await showPage(state.document, page, signal, box);
}

async function observe(signal) {
  const [query, start] = [form.queryFor(state.document), performance.now()];
  const observation = await post("observe", query, signal).then(asJson);
  const milliseconds = performance.now() - start;
  const [view] = await Promise.all([post("render", query, signal), jumpTo(observation.page, signal, observation.nodes[0]?.box)]);
  signal.throwIfAborted();
  setMarks({ observation });
  showObservation(observation, view, milliseconds, state.document.pages);
}

// Brings the panel up to date with the form. Only `ask` calls the reader.
function refresh() {
  state.isAsking = false;
  $("copying").hidden = true;
  updateButtons();
  const isQuestion = state.document && form.isFilledIn() && !form.wantsExtraction();
  if (!isQuestion || !$("reply").hidden) clearResult();
  if (state.document) run("result", isQuestion ? observe : (signal) => jumpTo(state.wantedPage, signal));
}

async function callReader(route, signal) {
  showProgress(signal, "Waiting for the reader…");
  const result = await post(route, { ...form.queryFor(state.document), show_calls: true }, signal).then(asJson);
  signal.throwIfAborted();
  return result;
}

async function answer(signal) {
  const result = await callReader("answer", signal);
  const { observation, citations, pages_shown } = result;
  setMarks({ observation, citations });
  showAnswer(result);
  const shownPage = pages_shown.includes(observation.page) ? observation.page : pages_shown[0];
  browse(citations[0]?.page ?? shownPage ?? observation.page, citations[0]?.box);
}

async function extract(signal) {
  const result = await callReader("extract", signal);
  const citations = Object.values(result.fields).flatMap((field) => field.citations);
  setMarks({ citations });
  showExtraction(result, ({ page, box }) => browse(page, box));
  browse(citations[0]?.page ?? result.pages_shown[0], citations[0]?.box);
}

async function ask() {
  if (state.isAsking) return;
  state.isAsking = true;
  updateButtons();
  const asking = run("result", form.wantsExtraction() ? extract : answer);
  const own = running.result;
  await asking;
  if (running.result === own) state.isAsking = false;
  updateButtons();
}

function browse(page, box) {
  state.wantedPage = page;
  return run("page", (signal) => showPage(state.document, page, signal, box));
}

// Turning a page only looks at it, unless questions are to be about this page only.
async function turnTo(number) {
  const page = Math.min(Math.max(Math.round(number) || pageOnShow(), 1), state.document.pages);
  const before = pageOnShow();
  await browse(page);
  if ($("only-this-page").checked && pageOnShow() === state.wantedPage && pageOnShow() !== before) refresh();
}

async function copyAsCurl() {
  const command = asCurl(form.wantsExtraction() ? "extract" : "observe", form.queryFor(state.document));
  const onKey = key() ? "Your key is left out: set QCUEGRAPH_API_KEY before you run it." : "It needs no API key.";
  let outcome = "Copied.";
  try {
    await navigator.clipboard.writeText(command);
  } catch {
    outcome = "This browser does not let the page copy, so copy the command from here."; // as on a page without TLS
  }
  say("copied", `${outcome} ${onKey}`);
  say("command", command);
  $("copying").hidden = false;
}

$("file").addEventListener("change", ({ target }) => {
  if (target.files[0]) openOwn(target.files[0]);
  target.value = ""; // or choosing the same file again would be no change
});
$("sample").addEventListener("click", () => {
  form.suggestQuestion();
  open(async (signal) => new File([await call("inspector/sample.png", { signal })], "sample.png"));
});
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  openOwn(event.dataTransfer.files[0]);
});
$("key").addEventListener("change", () => (state.file ? open(() => state.file) : run("open", loadReader)));

$("form").addEventListener("input", refresh);
$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  ask();
});
// A double click, or a key that is held down, asks once even if the reader is quicker than that.
$("ask").addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
$("form").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target === $("schema")) return;
  if (event.repeat) event.preventDefault();
  else if (!state.hasReader) refresh();
});
$("curl").addEventListener("click", () => run("copy", copyAsCurl));

$("previous").addEventListener("click", () => turnTo(state.wantedPage - 1));
$("next").addEventListener("click", () => turnTo(state.wantedPage + 1));
$("page-number").addEventListener("change", ({ target }) => turnTo(target.valueAsNumber));
$("only-this-page").addEventListener("change", refresh);

loadReader().catch(() => {}); // a key may be needed first. Opening a file asks again, and reports any fault
