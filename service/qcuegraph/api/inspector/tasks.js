// Runs tasks, and shows their progress and their errors.
// A lane runs one task at a time, so that a slow reply never overwrites a newer one.

import { $, say } from "./dom.js";
import { errorSentence } from "./wording.js";

const CLEARING_LANES = ["open", "result"]; // a task in one of these makes any earlier error out of date

const running = {}; // an AbortController for each lane: "open", "result", "page" and "copy"
const doing = new Map(); // what each task is waiting for, by its signal
let failedLane = null; // whose error is on show

export const signalOf = (lane) => running[lane].signal;
export const stop = (lane) => running[lane]?.abort();
export const stopAll = () => Object.keys(running).forEach(stop);

// Without a text, the task has nothing more to say.
export function showProgress(signal, text, fraction) {
  if (text) doing.set(signal, { text, fraction });
  else doing.delete(signal);
  const latest = [...doing.values()].at(-1);
  $("working").hidden = !latest;
  $("doing").textContent = latest?.text ?? "";
  if (latest?.fraction) $("progress").value = latest.fraction;
  else $("progress").removeAttribute("value");
}

// Gives "done", "failed", or "stopped" where a later task has taken its place.
export async function run(lane, task) {
  stop(lane);
  const { signal } = (running[lane] = new AbortController());
  if (lane === failedLane || CLEARING_LANES.includes(lane)) say("message", "");
  try {
    await task(signal);
    return signal.aborted ? "stopped" : "done";
  } catch (error) {
    if (signal.aborted) return "stopped";
    failedLane = lane;
    say("message", errorSentence(error));
    if (["no_key", "unauthorized"].includes(error.code)) $("key").focus();
    return "failed";
  } finally {
    showProgress(signal);
  }
}
