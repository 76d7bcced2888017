// What each control does, and the order in which things happen.

import { $, say } from "./dom.js";
import { closeDocument, current, loadFile, loadReader, withDocument } from "./file.js";
import * as form from "./form.js";
import { clearPage, scrollToEvidence, setMarks, showPage, wantPage, wantedPage } from "./page.js";
import { clearPanel, isCurrentPreview, markStale, showAnswer, showExtraction, showObservation } from "./panel.js";
import { asCurl, asJson, call, key, post } from "./service.js";
import { run, showProgress, stop, stopAll } from "./tasks.js";

let isAsking = false;
let asksOnceRead = false; // Enter was pressed while the file was being read

function updateButtons() {
  $("curl").disabled = !current.document || !form.isFilledIn();
  $("ask").disabled = $("curl").disabled || !current.hasReader;
  $("ask").ariaDisabled = isAsking; // not `disabled`, which would take the focus away
}

function clearResult() {
  clearPanel();
  setMarks({});
}

async function runForResult(task) {
  const outcome = await run("result", withDocument(task));
  if (outcome === "failed") clearResult();
  if (outcome !== "stopped") isAsking = false;
  updateButtons();
}

// `getFile` gives a File, or a promise of one.
async function open(getFile) {
  stopAll();
  closeDocument();
  clearPage();
  refresh();
  const outcome = await run("open", async (signal) => loadFile(await getFile(signal), signal));
  if (outcome === "failed") $("empty").hidden = false;
  if (outcome !== "done") return;
  const wasAsked = asksOnceRead;
  refresh();
  if (wasAsked && !$("ask").disabled) ask();
}

function openOwn(file) {
  form.prepareForOwnFile();
  open(() => file);
}

async function jumpTo(page, signal) {
  stop("page");
  await showPage(current.document, page, signal);
}

async function observe(signal) {
  const [query, start] = [form.queryFor(current.document), performance.now()];
  const observation = await post("observe", query, signal).then(asJson);
  const milliseconds = performance.now() - start;
  const [view] = await Promise.all([post("render", query, signal), jumpTo(observation.page, signal)]);
  signal.throwIfAborted();
  setMarks({ observation });
  scrollToEvidence(observation);
  showObservation(observation, view, milliseconds, current.document.pages > 1 && !query.page);
}

// Brings the panel up to date with the form. Only `ask` calls the reader.
function refresh() {
  isAsking = asksOnceRead = false;
  markStale();
  $("copying").hidden = true;
  updateButtons();
  const isQuestion = current.document && form.isFilledIn() && !form.wantsExtraction();
  if (!isQuestion || !$("reply").hidden) clearResult();
  if (current.document) runForResult(isQuestion ? observe : (signal) => jumpTo(wantedPage(), signal));
}

async function callReader(route, signal) {
  showProgress(signal, "Waiting for the reader…");
  const result = await post(route, { ...form.queryFor(current.document), show_calls: true }, signal).then(asJson);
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
  showExtraction(result, async ({ page, box }) => {
    await browse(page, box);
    $("scroller").scrollIntoView({ block: "nearest" }); // on a narrow screen it is below the panel
  });
  browse(citations[0]?.page ?? result.pages_shown[0], citations[0]?.box);
}

function ask() {
  if (isAsking) return;
  isAsking = true;
  if (!isCurrentPreview()) clearResult();
  updateButtons();
  browse(wantedPage()); // which the task that this one stops may have been loading
  runForResult(form.wantsExtraction() ? extract : answer);
}

function browse(page, box) {
  return run("page", withDocument((signal) => showPage(current.document, page, signal, box)));
}

// Turning a page only looks at it, unless questions are to be about this page only.
function turnTo(number) {
  wantPage(Math.min(Math.max(Math.round(number) || wantedPage(), 1), current.document.pages));
  if ($("only-this-page").checked) refresh();
  else browse(wantedPage());
}

async function copyAsCurl() {
  const command = asCurl(form.wantsExtraction() ? "extract" : "observe", form.queryFor(current.document));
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
  form.prepareForSample();
  open(async (signal) => new File([await call("inspector/sample.png", { signal })], "sample.png"));
});
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  openOwn(event.dataTransfer.files[0]);
});
$("key").addEventListener("change", () => (current.file ? open(() => current.file) : run("open", loadReader)));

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
  else if (!current.document) asksOnceRead = event.target === $("question");
  else if (!current.hasReader) refresh();
});
$("curl").addEventListener("click", () => run("copy", copyAsCurl));

$("previous").addEventListener("click", () => turnTo(wantedPage() - 1));
$("next").addEventListener("click", () => turnTo(wantedPage() + 1));
$("page-number").addEventListener("change", ({ target }) => turnTo(target.valueAsNumber));
$("only-this-page").addEventListener("change", refresh);

// A key may be needed first. Opening a file asks again, and reports any fault.
const checkReader = () => loadReader().then(updateButtons, () => {});
addEventListener("focus", checkReader); // the service may have been started again with one
checkReader();
