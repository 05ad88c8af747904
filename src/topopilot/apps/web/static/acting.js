// Sends an action as a turn, and keeps the reason if it is refused.
import { ask } from "./shared.js";

const { ref } = Vue;

/** `act` takes a function that gives the action, and tells whether that went through. Only one runs at a time. */
export function useAction() {
  const [problem, isActing] = [ref(""), ref(false)];
  async function act(action) {
    if (isActing.value) return false;
    [problem.value, isActing.value] = ["", true];
    try {
      const reply = await ask("act", { action: action() });
      if (!["done", "question"].includes(reply.status)) problem.value = reply.text;
    } catch (error) {
      problem.value = error.message;
    }
    isActing.value = false;
    return !problem.value;
  }
  return { act, problem, isActing };
}
