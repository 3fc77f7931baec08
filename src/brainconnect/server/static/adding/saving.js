// What the steps of adding share: whether one is being saved, and why it was refused.

import { errorMessage } from "../common/api.js";
import { useState } from "../vendor/libraries.js";

/** Returns `save`, which runs a step, with whether that is under way and the error that it threw. */
export function useSaving() {
  const [state, setState] = useState({ isSaving: false, problem: "" });
  /** @param {() => Promise<unknown>} step */
  async function save(step) {
    if (state.isSaving) return;
    setState({ isSaving: true, problem: "" });
    const problem = await step().then(() => "", errorMessage);
    setState({ isSaving: false, problem });
  }
  return { ...state, save, clearProblem: () => setState({ ...state, problem: "" }) };
}
