// The form's fields, and the request that they make.

import { $ } from "./dom.js";
import { wantedPage } from "./page.js";

const SAMPLE_QUESTION = "What is the balance due?";
const USUAL_BUDGETS = [16, 32, 64, 128, 256, 512, 1024, 2048, 4096];

let budgets = []; // the slider's stops. Past the last of them there is no cap
let isSuggested = false; // the question is the sample's, and has not been edited

const chosen = (name) => $("form").elements[name].value;
const budget = () => budgets[$("budget").value];

export const wantsExtraction = () => chosen("task") === "schema";
export const isFilledIn = () => Boolean((wantsExtraction() ? $("schema") : $("question")).value.trim());

// The slider starts at the least that the reader charges for an image.
export function offerBudgetsFrom(least) {
  const first = Math.max(least, USUAL_BUDGETS[0]);
  if (first === budgets[0]) return;
  budgets = [first, ...USUAL_BUDGETS.filter((tokens) => tokens > first)];
  $("budget").value = $("budget").max = budgets.length;
  showBudget();
}

function showBudget() {
  $("budget").ariaValueText = $("budget-text").textContent = budget() ? `${budget()} tokens` : "no cap";
}

// It is selected, so that whatever is typed takes its place.
function focusQuestion() {
  $("question").focus();
  $("question").select();
}

export function prepareForSample() {
  if (!$("question").value.trim()) [$("question").value, isSuggested] = [SAMPLE_QUESTION, true];
  focusQuestion();
}

export function prepareForOwnFile() {
  if (isSuggested) [$("question").value, isSuggested] = ["", false];
  focusQuestion();
}

function schema() {
  try {
    return JSON.parse($("schema").value);
  } catch (error) {
    throw new Error(`The schema is not JSON. ${error.message}.`);
  }
}

export function queryFor({ id }) {
  const page = $("only-this-page").checked ? wantedPage() : undefined;
  const common = { document: id, max_image_tokens: budget() };
  if (wantsExtraction()) return { ...common, schema: schema(), pages: page && [page] };
  return { ...common, question: $("question").value, view: chosen("view"), policy: chosen("policy"), page };
}

$("budget").addEventListener("input", showBudget);
$("question").addEventListener("input", () => (isSuggested = false));
// A click in the field leaves the cursor in the suggestion, where a new question would be mixed with it.
$("question").addEventListener("beforeinput", ({ inputType, target }) => {
  if (isSuggested && inputType.startsWith("insert") && target.selectionStart === target.selectionEnd) target.select();
});
