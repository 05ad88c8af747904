// "Add a step": the operations that fit a card, and then the form of the one that is chosen.
import { useAction } from "./acting.js";
import FormFields, { editsOf, entriesOf } from "./form_fields.js";
import { ask } from "./shared.js";

const { computed, nextTick, reactive, ref } = Vue;

export default {
  components: { FormFields },
  props: ["card", "busy", "close"],
  setup(props) {
    const [offer, search, chosen, element] = [ref(null), ref(""), ref(null), ref(null)];
    const entry = reactive({ values: {}, preparation: {}, others: [] });
    const { act, problem, isActing } = useAction();
    ask("steps", { node: props.card.id }).then((found) => (offer.value = found), (error) => (problem.value = error.message));

    /** Steps that are named by the words come before those that only mention them. */
    const found = computed(() => {
      const words = search.value.toLowerCase().split(/\s+/).filter(Boolean).map((word) => word.replace(/(?<=...)s$/, ""));
      const having = (text) => (offer.value?.steps ?? []).filter((step) => words.every((word) => text(step).toLowerCase().includes(word)));
      const texts = [(step) => step.title, (step) => `${step.title} ${step.words}`, (step) => `${step.words} ${step.explanation}`];
      return [...new Set(texts.flatMap(having))];
    });
    async function choose(step) {
      const others = step?.needsOthers ? step.others.slice(0, 1).map(({ value }) => value) : [];
      if (step) Object.assign(entry, { values: entriesOf(step.form), preparation: entriesOf(step.preparation?.form ?? []), others });
      [chosen.value, problem.value] = [step, ""];
      await nextTick();
      element.value.querySelector("input:not([type=hidden]), [type=submit]")?.focus();
    }
    function action() {
      const { operation, form, preset, preparation } = chosen.value;
      const first = preparation && { ...preparation.preset, ...editsOf(preparation.form, entry.preparation) };
      return {
        kind: "add", node: offer.value.node, operation, others: entry.others,
        values: { ...preset, ...editsOf(form, entry.values) },
        preparation: first && first[preparation.key] != null ? first : {},
      };
    }
    const add = async () => (await act(action)) && props.close();
    function walk(by) {
      const stops = [...element.value.querySelectorAll(".search input, .offer")];
      stops[stops.indexOf(document.activeElement) + by]?.focus();
    }
    const lacksFirst = (step) => step.form.toSorted((a, b) => step.lacking.includes(b.name) - step.lacking.includes(a.name));
    return { offer, search, found, chosen, entry, element, problem, isActing, choose, add, walk, lacksFirst };
  },
  template: `
    <v-dialog :model-value="true" max-width="600" aria-label="Add a step" @update:model-value="close">
      <v-card class="dialog add-step"><div ref="element">
        <div v-if="!chosen" @keydown.down.prevent="walk(1)" @keydown.up.prevent="walk(-1)">
          <h2>Add a step <small>after {{ card.title }}</small></h2>
          <v-text-field v-model="search" class="search" label="Search the steps" prepend-inner-icon="mdi-magnify" autofocus
            @keydown.enter.prevent="found.length && choose(found[0])" />
          <div class="scrolling">
            <template v-for="(step, number) in found" :key="step.operation">
              <h3 v-if="!search.trim() && step.heading !== found[number - 1]?.heading">{{ step.heading }}</h3>
              <button class="offer" :aria-label="step.title" :aria-description="step.line" @click="choose(step)">
                <b>{{ step.title }}</b><small>{{ step.line }}</small>
              </button>
            </template>
            <p v-if="offer && !found.length" class="muted" role="status">
              {{ search.trim() ? "No step that fits this result has those words. Another card may offer it." : "No step takes this result." }}
            </p>
          </div>
          <p v-if="problem" class="warning" role="alert">{{ problem }}</p>
          <footer><v-btn @click="close">Cancel</v-btn></footer>
        </div>
        <form v-else @submit.prevent="add">
          <h2>{{ chosen.title }} <small>after {{ card.title }}</small></h2>
          <div class="scrolling node-form">
            <p class="muted">{{ chosen.explanation }}</p>
            <p v-if="chosen.needsOthers && !chosen.others.length" class="warning">This needs a second result of the same kind. Add that first.</p>
            <v-select v-if="chosen.others.length" v-one-combobox v-model="entry.others" :items="chosen.others" multiple label="further inputs" />
            <form-fields :form="lacksFirst(chosen)" :values="entry.values" :operation="chosen.operation" :given="offer.node" @enter="add" />
            <template v-if="chosen.preparation">
              <h3>The {{ chosen.preparation.label }} before it <small>Leave {{ chosen.preparation.key }} empty for none.</small></h3>
              <form-fields :form="chosen.preparation.form" :values="entry.preparation" :operation="chosen.preparation.operation"
                :given="offer.node" @enter="add" />
            </template>
          </div>
          <p v-if="problem" class="warning" role="alert">{{ problem }}</p>
          <footer>
            <v-btn @click="choose(null)">Back</v-btn>
            <v-btn v-if="isActing" @click="close">Go on in the background</v-btn>
            <v-btn type="submit" color="primary" variant="flat" :loading="isActing" :disabled="chosen.needsOthers && !entry.others.length">Add</v-btn>
          </footer>
        </form>
      </div></v-card>
    </v-dialog>`,
};
