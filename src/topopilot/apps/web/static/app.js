// The page: chat, view and workflow side by side.
import Chat from "./chat.js";
import Downloads from "./downloads.js";
import FigurePanel from "./figure.js";
import Files from "./files.js";
import History from "./history.js";
import Settings from "./settings.js";
import { countsOf, prefs, tell, ui } from "./shared.js";
import Tables from "./tables.js";
import Threshold from "./threshold.js";
import Unreadable from "./unreadable.js";
import Upload from "./upload.js";
import Viewport from "./viewport.js";
import Welcome from "./welcome.js";
import Workflow from "./workflow.js";

const { computed, ref, watch, watchEffect } = Vue;

export default {
  components: { Chat, Downloads, FigurePanel, Files, History, Settings, Tables, Threshold, Unreadable, Upload, Viewport, Welcome, Workflow },
  props: ["conversation", "picture", "activity", "work", "offers", "offline"],
  setup(props) {
    const view = ref(null);
    const restarted = ref(false);
    if (props.offline) {
      const retry = async () => {
        const response = await fetch(".").catch(() => null);
        if (response?.ok) return location.reload();
        restarted.value = response?.status === 403;
        setTimeout(retry, 1000);
      };
      retry();
    }
    const busy = computed(() => Boolean(props.activity || props.work?.making));
    watchEffect(() => (ui.busy = busy.value));
    // The table of a result that was just added is the one to show.
    watch(() => props.picture?.tables.map((table) => table.title) ?? [], (now, before) => {
      ui.table = now.find((title) => !before.includes(title)) ?? ui.table;
    });
    return {
      prefs, ui, tell, view, restarted, busy,
      cards: computed(() => {
        const found = countsOf(props.picture)?.cards ?? {};
        return props.picture.cards.map((card) => ({ ...card, findings: found[card.id] ?? card.findings }));
      }),
      time: computed(() => {
        const { times } = props.picture;
        const [number, title] = times[ui.step] ?? times.at(-1);
        const range = `of ${times[0][0]}–${times.at(-1)[0]}`;
        return title ? { title, place: `step ${number} ${range}` } : { title: `step ${number}`, place: range };
      }),
      turns: computed(() => ui.turning.some(Boolean)),
    };
  },
  template: `
    <v-app :theme="prefs.dark ? 'dark' : 'light'">
      <div v-if="offline" class="offline" role="alert">
        <img src="static/icon.svg" alt="" width="48">
        <h1>{{ restarted ? "TopoPilot was restarted" : "The connection is lost" }}</h1>
        <p v-if="restarted">Open the new address that it printed. Your conversation is among the earlier ones.</p>
        <p v-else>Your conversation is saved. This page comes back as soon as the server answers.</p>
      </div>
      <div v-else class="page">
        <header>
          <img src="static/icon.svg" alt="" width="26"><b>TopoPilot</b>
          <span class="subject" :title="conversation.title">{{ conversation.title }}</span>
          <template v-if="offers.talks">
            <v-btn prepend-icon="mdi-plus" :disabled="busy || !conversation.turns.length" @click="tell('new')">New</v-btn>
            <v-btn prepend-icon="mdi-history" :disabled="busy" @click="ui.dialog = 'history'">Earlier</v-btn>
            <v-btn prepend-icon="mdi-tune-variant" aria-label="Settings" @click="ui.dialog = 'settings'">
              <span class="model">{{ offers.model === "builtin" ? "Settings" : offers.model }}</span>
            </v-btn>
          </template>
          <tp-tool :icon="prefs.dark ? 'white-balance-sunny' : 'weather-night'"
            :label="prefs.dark ? 'Light theme' : 'Dark theme'" @click="prefs.dark = !prefs.dark" />
        </header>
        <chat v-show="ui.chat || !picture || picture.problem" :conversation="conversation" :activity="activity" :busy="busy"
          :talks="offers.talks" />
        <unreadable v-if="picture?.problem" :picture="picture" :busy="busy" :talks="offers.talks" />
        <main v-else-if="picture" :key="picture.revision.split('/')[0]">
          <div class="toolbar" role="toolbar" aria-label="View">
            <tp-tool icon="message-text-outline" label="Chat" :pressed="ui.chat" @click="ui.chat = !ui.chat" />
            <hr>
            <tp-tool icon="fit-to-screen-outline" label="Reset the view" @click="view.move({ kind: 'home' })" />
            <v-btn v-for="axis in turns ? 'xyz' : ''" icon size="34" class="tool" :aria-label="'Look along ' + axis"
              @click="view.move({ kind: axis })">
              {{ axis.toUpperCase() }}<v-tooltip activator="parent" :text="'Look along ' + axis" />
            </v-btn>
            <hr>
            <tp-tool icon="axis-arrow" label="Axes" :pressed="prefs.axes" @click="prefs.axes = !prefs.axes" />
            <tp-tool icon="gradient-vertical" label="Colour bars and legends" :pressed="prefs.keys"
              @click="prefs.keys = !prefs.keys" />
            <tp-tool v-if="ui.turning.length > 1" icon="link-variant" label="Link the cameras" :pressed="prefs.linked"
              @click="prefs.linked = !prefs.linked" />
            <span class="gap" />
            <tp-tool v-if="picture.tables.length" icon="table" label="Tables" :pressed="ui.tables" @click="ui.tables = !ui.tables" />
            <v-btn prepend-icon="mdi-image-edit-outline" @click="ui.dialog = 'figure'">Figure</v-btn>
            <downloads :picture="picture" :making="work.making" :busy="busy" />
            <tp-tool icon="sitemap-outline" label="Workflow" :pressed="prefs.workflow"
              @click="prefs.workflow = !prefs.workflow" />
          </div>
          <viewport ref="view" :picture="picture" :drawing="work.drawing" />
          <div v-if="picture.steps > 1" class="time">
            <tp-tool :icon="ui.playing ? 'pause' : 'play'" :label="ui.playing ? 'Pause' : 'Play'"
              @click="ui.playing = !ui.playing" />
            <input type="range" aria-label="Time step" min="0" :max="picture.steps - 1" :value="ui.step"
              :aria-valuetext="time.title" @input="view.seek($event.target.valueAsNumber)"
              @pointerdown="ui.holdsTime = true" @pointerup="ui.holdsTime = false" @pointercancel="ui.holdsTime = false"
              @blur="ui.holdsTime = false">
            <output>{{ time.title }} <small>{{ time.place }}</small></output>
          </div>
          <threshold v-if="picture.sliders.length" :picture="picture" :busy="busy" />
          <tables v-if="ui.tables && picture.tables.length" :picture="picture" />
          <figure-panel v-if="ui.dialog === 'figure'" :picture="picture" :close="() => (ui.dialog = null)" />
        </main>
        <welcome v-else :offers="offers" :busy="busy" :current="conversation.name" />
        <workflow v-if="picture && !picture.problem && prefs.workflow" :key="conversation.name" :cards="cards"
          :hidden="picture.hidden" :busy="busy" />
        <files v-if="ui.dialog === 'files'" :answers="conversation.asksForPath" :largest="offers.largestUpload" />
        <upload v-if="offers.talks" :answers="conversation.asksForPath" :largest="offers.largestUpload" />
        <v-dialog :model-value="ui.dialog === 'history'" max-width="720" aria-label="Earlier conversations" @update:model-value="ui.dialog = null">
          <v-card class="dialog">
            <h2>Earlier conversations</h2>
            <history :current="conversation.name" :most="200" empty="There are none yet." />
            <footer><v-btn @click="ui.dialog = null">Close</v-btn></footer>
          </v-card>
        </v-dialog>
        <settings v-if="ui.dialog === 'settings'" />
        <v-snackbar :model-value="Boolean(ui.notice)" :text="ui.notice" timeout="8000"
          @update:model-value="ui.notice = ''" />
      </div>
    </v-app>`,
};
