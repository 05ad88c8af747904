// The buttons on a card that add a step or take this one away, and the list of hidden layers.
import { useAction } from "./acting.js";
import AddStep from "./add_step.js";
import { ui } from "./shared.js";

const { nextTick, ref } = Vue;

/** The button goes with its card, so the focus needs a new place. */
function useVanishingButton(props) {
  const { act, problem } = useAction();
  return async (action) => {
    if (props.busy) return;
    if (!(await act(() => action))) return void (ui.notice = problem.value);
    await nextTick();
    if (document.activeElement === document.body || !document.activeElement.isConnected) document.querySelector(".node .title")?.focus();
  };
}

export const StepTools = {
  components: { AddStep },
  props: ["card", "busy"],
  setup(props) {
    const [isAdding, opener] = [ref(false), ref(null)];
    const close = () => ((isAdding.value = false), nextTick(() => opener.value?.focus()));
    return { isAdding, opener, close, press: useVanishingButton(props) };
  },
  template: `
    <div class="step-tools" @click.stop>
      <button ref="opener" :aria-label="'Add a step after ' + card.title" :aria-disabled="busy" @click="isAdding = !busy">
        <v-icon icon="mdi-plus" size="14" />Add a step</button>
      <button class="once" :aria-label="(card.role === 'embedding' ? 'Hide ' : 'Remove ') + card.title" :aria-disabled="busy"
        @click="press({ kind: 'remove', node: card.id })">
        <v-icon :icon="card.role === 'embedding' ? 'mdi-eye-off-outline' : 'mdi-close'" size="14" />{{ card.role === "embedding" ? "Hide" : "Remove" }}</button>
      <add-step v-if="isAdding" :card="card" :busy="busy" :close="close" />
    </div>`,
};

export const HiddenLayers = {
  props: ["layers", "busy"],
  setup: (props) => ({ press: useVanishingButton(props) }),
  template: `
    <div v-if="layers.length" class="hidden-layers" role="group" aria-label="Hidden layers">
      <div v-for="(name, number) in layers" class="step-tools">
        <span>{{ name }}</span>
        <button class="once" :aria-label="'Show ' + name" :aria-disabled="busy" @click="press({ kind: 'show', number })">
          <v-icon icon="mdi-eye-outline" size="14" />Show</button>
      </div>
    </div>`,
};
