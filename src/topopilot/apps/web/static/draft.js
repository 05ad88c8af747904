// A draft as a card. v-html gets only Markdown that the server rendered with HTML off.
import { useAction } from "./acting.js";
import FormFields, { changedFields, editsOf, entriesOf } from "./form_fields.js";
import { say, tell } from "./shared.js";

const { reactive } = Vue;

export default {
  components: { FormFields },
  props: ["draft", "talks"],
  setup(props, { expose }) {
    const values = reactive(Object.fromEntries(props.draft.steps.map((step) => [step.id, entriesOf(step.form)])));
    const unfolded = reactive({});
    const { act, problem } = useAction();
    const reply = (answer) => (props.talks ? say(answer) : tell("confirm", { answer }));
    let isSent = false;

    async function run() {
      const changed = props.draft.steps.filter((step) => changedFields(step.form, values[step.id]).length);
      const edits = () => Object.fromEntries(changed.map((step) => [step.id, editsOf(step.form, values[step.id])]));
      if (!isSent) isSent = changed.length ? await act(() => ({ kind: "draft", values: edits() })) : await reply("yes");
    }
    expose({ run });
    return {
      values, unfolded, problem, run, reply,
      listed: (step) => step.form.filter((field) => unfolded[step.id] || field.name in step.chosen),
    };
  },
  template: `
    <form class="draft" aria-label="Draft" @submit.prevent="run">
      <div class="prose" v-html="draft.reasons" />
      <ol>
        <li v-for="step in draft.steps" :key="step.id">
          <p><b>{{ step.title }}</b> <q v-if="step.words">{{ step.words }}</q>
            <button v-if="Object.keys(step.chosen).length < step.form.length" type="button" :aria-expanded="Boolean(unfolded[step.id])"
              :aria-label="'More values for ' + step.title" @click="unfolded[step.id] = !unfolded[step.id]">
              {{ unfolded[step.id] ? "Fewer" : "More" }}</button></p>
          <form-fields :form="listed(step)" :values="values[step.id]" :notes="step.chosen" @enter="run" />
          <small v-for="line in step.waived">{{ line }}</small>
        </li>
      </ol>
      <p v-for="line in draft.effects">{{ line }}.</p>
      <p v-if="draft.dropped.length">It takes away: {{ draft.dropped.join(", ") }}.</p>
      <details>
        <summary>{{ draft.kept ? "The whole picture, as commands" : "As commands" }}</summary>
        <div class="prose" v-html="draft.commands" />
      </details>
      <div v-for="(other, number) in draft.alternatives" class="alternative">
        <div class="prose" v-html="other" />
        <v-btn size="small" variant="outlined" @click="reply(String(number + 2))">Run reading {{ number + 2 }} instead</v-btn>
      </div>
      <p v-if="problem" class="warning" role="alert">{{ problem }}</p>
      <footer>
        <small>Enter runs it</small>
        <v-btn size="small" @click="reply('no')">Discard</v-btn>
        <v-btn size="small" type="submit" color="primary" variant="flat">Run</v-btn>
      </footer>
    </form>`,
};
