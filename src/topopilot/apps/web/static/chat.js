// The conversation. v-html gets only Markdown that the server rendered with HTML off.
import Completion from "./completion.js";
import Draft from "./draft.js";
import { say, tell, ui } from "./shared.js";
import { ResultTable } from "./tables.js";

const { computed, nextTick, onBeforeUnmount, onMounted, reactive, ref, watch } = Vue;

const LABELS = { refused: "Not done", error: "Not finished" };

/** A lone question is answered by one click. Several make a form, sent as one message. */
const Questions = {
  props: ["questions", "open", "talks"],
  setup(props) {
    const answers = reactive(props.questions.map(() => ""));
    const lone = props.questions.length === 1;
    const reply = (answer) => (props.talks ? say(answer) : tell("confirm", { answer }));
    return {
      answers, lone, ui,
      choose: (number, answer) => (lone ? reply(answer) : (answers[number] = answer)),
      send: () => say(answers.map((answer) => answer.trim()).filter(Boolean).join("; ")),
    };
  },
  template: `
    <form class="questions" @submit.prevent="send">
      <fieldset v-for="(question, number) in questions" :disabled="!open">
        <div class="prose" v-html="question.html" />
        <div v-if="open" class="choices">
          <button v-for="[answer, meaning] in question.choices" type="button" class="once"
            :aria-pressed="lone ? undefined : answers[number] === answer" @click="choose(number, answer)">
            <b>{{ answer }}</b> <small>{{ meaning }}</small>
          </button>
          <button v-if="question.topic === 'path'" type="button" @click="ui.dialog = 'files'"><b>Browse…</b></button>
          <input v-if="!lone" v-model="answers[number]" :aria-label="'Answer on ' + question.topic"
            placeholder="or type an answer">
        </div>
      </fieldset>
      <v-btn v-if="open && !lone" type="submit" color="primary" variant="flat" :disabled="!answers.some(Boolean)">
        Answer
      </v-btn>
    </form>`,
};

export default {
  components: { Completion, Draft, Questions, ResultTable },
  props: ["conversation", "activity", "busy", "talks"],
  setup(props) {
    const log = ref(null);
    const box = ref(null);
    const drafts = ref([]);
    const unfolded = reactive({});
    const turns = computed(() => props.conversation.turns);
    const lastDone = computed(() => turns.value.findLastIndex((turn) => turn.status === "done"));
    const isLatestTyped = (number) => number === lastDone.value && turns.value[number].by === "user";

    async function scroll() {
      await nextTick();
      const last = log.value.lastElementChild;
      log.value.scrollTop = last ? last.offsetTop - 12 : 0;
    }
    async function send() {
      const text = ui.unsent.trim();
      if (props.busy) return;
      if (!text) return drafts.value[0]?.run();
      ui.unsent = "";
      await say(text);
    }
    function recall(event) {
      if (ui.unsent) return;
      ui.unsent = turns.value.findLast((turn) => turn.by === "user")?.said ?? "";
      event.preventDefault();
    }
    /** A reply's text. The answer that still stands is cut at its tables, for ones that sort and page. */
    function passages(number) {
      const [{ html }, { answer }] = [turns.value[number], props.conversation];
      const parts = answer?.turn === number && answer.tables.length ? html.split(/<table>.*?<\/table>/s) : [];
      return parts.length === answer?.tables.length + 1 ? parts.map((part, at) => [part, answer.tables[at]]) : [[html]];
    }
    const focus = () => box.value?.focus();
    watch(() => [props.conversation, props.activity], scroll);
    // An answer's button, a sample's, Stop and New are gone or disabled once they are pressed, and the focus with them.
    let wasNear = true;
    const notePlace = ({ target }) => (wasNear = Boolean(target.closest(".chat, .welcome, .page > header")));
    addEventListener("focusin", notePlace);
    onBeforeUnmount(() => removeEventListener("focusin", notePlace));
    const isFocusLost = () => wasNear && document.activeElement.matches("body, :disabled") && getSelection().type !== "Range";
    watch(() => [props.conversation, props.busy], () => isFocusLost() && focus(), { flush: "post" });
    watch(() => ui.dialog, (open) => open || setTimeout(focus));
    onMounted(() => (scroll(), focus(), document.fonts.ready.then(scroll)));
    return {
      log, box, drafts, passages, turns, unfolded, send, recall, tell, ui, LABELS,
      isOpen: (number) => props.conversation.asking === number && !props.busy,
      isDraft: (number) => props.conversation.draft && props.conversation.asking === number,
      isFull: (number) => unfolded[props.conversation.name + number] ?? isLatestTyped(number),
      address: (number, index) => `api/file/${props.conversation.name}/${number}/${index}`,
      enter: (event) => event.isComposing || (event.preventDefault(), send()),
    };
  },
  template: `
    <section class="chat" aria-label="Conversation">
      <div ref="log" class="log" role="log">
        <div v-if="!turns.length && !activity" class="opening">
          <template v-if="talks">
            <p>Name a file or a sample, and what to look for in it: peaks, saddles, a contour tree, a persistence
              diagram, vortices over time.</p>
            <p>Then refine it: <q>simplify by 10%</q>, <q>use inferno</q>, <q>go back</q>. Type <q>help</q> for all
              that it can do.</p>
          </template>
          <p v-else>What your assistant does is listed here.</p>
        </div>
        <article v-for="(turn, number) in turns" :key="conversation.name + number" :data-status="turn.status">
          <p class="said" :class="turn.by"><v-icon v-if="turn.by === 'widget'" icon="mdi-tune" size="15" /><template
            v-for="(part, place) in turn.parts"><mark v-if="place % 2" title="Not read">{{ part }}</mark><template v-else>{{ part }}</template></template></p>
          <div class="reply" :class="[turn.status, { brief: turn.status === 'done' && !isFull(number) }]">
            <b v-if="LABELS[turn.status]" class="verdict">{{ LABELS[turn.status] }}</b>
            <ul v-if="turn.status === 'done' && !isFull(number)" class="news">
              <li v-for="line in turn.news.length ? turn.news : ['Done']"><v-icon icon="mdi-check" size="15" />{{ line }}</li>
            </ul>
            <template v-for="[html, table] in isDraft(number) ? [] : passages(number)">
              <div class="prose" v-html="html" />
              <result-table v-if="table" :table="table" />
            </template>
            <draft v-if="isDraft(number)" ref="drafts" :draft="conversation.draft" :talks="talks" :inert="busy" />
            <questions v-else-if="turn.questions.length" :questions="turn.questions" :open="isOpen(number)" :talks="talks" />
            <a v-for="(file, index) in turn.files.slice(0, 12)" :href="address(number, index)" :download="file.name"
              :class="file.isImage ? 'figure' : 'file'">
              <img v-if="file.isImage" :src="address(number, index)" :alt="file.name">
              <template v-else><v-icon icon="mdi-tray-arrow-down" size="15" /> {{ file.name }}</template>
            </a>
            <div class="small-print">
              <button v-if="turn.status === 'done' && turn.html.includes('<ol>')"
                @click="unfolded[conversation.name + number] = !isFull(number)">
                {{ isFull(number) ? "Hide" : "Show" }} steps, values and origins
              </button>
              <span v-if="turn.tokens">{{ turn.tokens }}</span>
            </div>
          </div>
        </article>
        <article v-if="activity" class="working">
          <p class="said" :class="activity.by">{{ activity.said }}</p>
          <div class="reply" role="status">
            <p v-for="step in activity.steps.slice(0, -1)" class="muted"><v-icon icon="mdi-check" size="14" /> {{ step }}</p>
            <p><v-progress-circular indeterminate size="14" width="2" color="primary" />
              {{ activity.steps.at(-1) ?? "Working" }}…</p>
            <v-btn variant="outlined" size="small" prepend-icon="mdi-stop" @click="tell('stop', { what: 'turn' })">Stop</v-btn>
          </div>
        </article>
      </div>
      <p v-if="conversation.unsaved" class="warning" role="alert">Not saved. {{ conversation.unsaved }}</p>
      <form v-if="talks" class="composer" @submit.prevent="send">
        <completion :box="box" />
        <textarea ref="box" v-model="ui.unsent" rows="2" aria-label="Message"
          :placeholder="conversation.asking === null ? 'Say what you want to see' : conversation.draft ? 'Enter runs the draft' : 'Choose above, or type an answer'"
          @keydown.enter.exact="enter" @keydown.up="recall" />
        <div>
          <tp-tool icon="folder-open-outline" label="Browse files" @click="ui.dialog = 'files'" />
          <v-btn icon size="32" type="submit" color="primary" :variant="ui.unsent.trim() ? 'flat' : 'tonal'"
            aria-label="Send" :disabled="busy"><v-icon icon="mdi-arrow-up" size="19" /></v-btn>
        </div>
      </form>
    </section>`,
};
