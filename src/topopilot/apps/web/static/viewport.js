// The live view. One frame is asked for at a time and moves pile up meanwhile, so a slow link only drops frames.
import { countsOf, dress, post, prefs, tell, ui } from "./shared.js";

const { computed, onBeforeUnmount, onMounted, reactive, ref, watch } = Vue;

const MOST_PIXELS = 3.5e6;
const REST_MS = 130;
const STEP_MS = 125;
const SLOW_SECONDS = 0.2;
const CLICK_SLACK = 4;

export default {
  props: ["picture", "drawing"],
  setup(props, { expose }) {
    const canvas = ref(null);
    const seen = reactive({ marks: [], card: null, error: "", ratio: 1, isDraft: true, isBusy: true, waiting: true });
    let next = null;
    let isAsking = false;
    let drag = null;
    let isSlow = false;
    let shownStep = 0;
    let timer;

    function want(more = {}) {
      clearTimeout(timer);
      next = { draft: true, moves: [], ...next, ...more };
      seen.isBusy = true;
      queueMicrotask(pump);
    }

    function move(one) {
      want({ draft: true });
      const last = next.moves.at(-1);
      if (one.by && last?.kind === one.kind && last.at === one.at) last.by = last.by.map((v, i) => v + one.by[i]);
      else next.moves.push(one);
    }

    function seek(step) {
      ui.step = step;
      unmark();
      want({ step, draft: isSlow });
    }

    function unmark() {
      Object.assign(seen, { marks: [], card: null });
      if (next) next.selection = null;
      ui.selection = null;
    }

    /** A row of a table is shown at its own time step. */
    function light({ selection, step }) {
      if (step !== null && step !== ui.step && step < props.picture.steps) seek(step);
      unmark();
      ui.selection = selection;
      if (selection) want({ selection, draft: seen.isDraft });
    }

    const unseen = computed(() => {
      const lost = seen.marks.filter((mark) => !mark.at);
      if (!seen.marks.length) return ui.selection && !seen.isBusy ? "This row has no place in the picture." : "";
      const names = lost.map(({ label, pane }) => `${label || "the selection"} is out of view in pane ${pane + 1}`).join("; ");
      return names && `${names[0].toUpperCase()}${names.slice(1)}.`;
    });

    async function pump() {
      if (isAsking || !next || !canvas.value) return;
      const [sight, started] = [next, performance.now()];
      [next, isAsking] = [null, true];
      try {
        await show(sight);
        seen.error = "";
        if (ui.playing) timer = setTimeout(advance, started + STEP_MS - performance.now());
        else if (sight.draft && !next && !drag) timer = setTimeout(() => want({ draft: false }), REST_MS);
        seen.isBusy = Boolean(next || sight.draft);
      } catch (error) {
        Object.assign(seen, { error: error.message, isBusy: false, marks: [], card: null });
        Object.assign(ui, { playing: false, step: shownStep });
        // The last frame stays only if it is of this picture.
        if (canvas.value && !countsOf(props.picture)) canvas.value.width = 0;
      }
      [isAsking, seen.waiting] = [false, false];
      pump();
    }

    async function show(sight) {
      const { clientWidth, clientHeight } = canvas.value;
      const ratio = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (clientWidth * clientHeight)));
      const size = [clientWidth, clientHeight].map((side) => Math.min(5000, Math.max(50, Math.round(side * ratio))));
      const [marks, preview] = [seen.marks, ui.preview];
      const response = await post("frame", { sight: { ...dress(), linked: prefs.linked, size, marks, preview, ...sight } });
      const notes = JSON.parse(response.headers.get("X-Notes"));
      const image = await createImageBitmap(await response.blob());
      if (!canvas.value) return;
      [canvas.value.width, canvas.value.height] = size;
      canvas.value.getContext("2d").drawImage(image, 0, 0);
      image.close();
      seen.ratio = ratio;
      if (sight.click) [seen.card, ui.selection] = [notes.card, notes.selection];
      if (sight.click || seen.marks === marks) seen.marks = notes.marks;
      seen.isDraft = sight.draft;
      if (!sight.draft) isSlow = notes.seconds > SLOW_SECONDS;
      shownStep = notes.step;
      if (JSON.stringify(ui.counts) !== JSON.stringify(notes.counts)) ui.counts = notes.counts;
      if (next?.step === undefined) ui.step = notes.step;
      if (String(ui.turning) !== String(notes.turning)) ui.turning = notes.turning;
      canvas.value.dispatchEvent(new CustomEvent("frame", { bubbles: true, detail: { ...notes, preview, ...sight } }));
    }

    const advance = () => ui.playing && !ui.holdsTime && seek((ui.step + 1) % props.picture.steps);
    const pixel = (event) => [event.offsetX * seen.ratio, event.offsetY * seen.ratio];

    function press(event) {
      canvas.value.setPointerCapture(event.pointerId);
      const kind = event.button || event.shiftKey ? "pan" : "turn";
      drag = { kind, at: pixel(event), last: pixel(event), moved: false };
    }

    function slide(event) {
      if (!drag) return;
      const by = pixel(event).map((value, axis) => value - drag.last[axis]);
      if (!drag.moved && Math.hypot(...by) < CLICK_SLACK * seen.ratio) return;
      Object.assign(drag, { moved: true, last: pixel(event) });
      move({ kind: drag.kind, at: drag.at, by });
    }

    function release() {
      if (drag) want(drag.moved ? {} : { click: drag.at, draft: seen.isDraft });
      drag = null;
    }

    function wheel(event) {
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
      move({ kind: "zoom", at: pixel(event), factor: Math.exp(-Math.max(-300, Math.min(300, pixels)) / 500) });
    }

    function key(event) {
      const by = { ArrowLeft: [-30, 0], ArrowRight: [30, 0], ArrowUp: [0, -30], ArrowDown: [0, 30] }[event.key];
      const factor = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 }[event.key];
      if (event.ctrlKey || event.metaKey) return;
      if (by) move({ kind: event.shiftKey ? "pan" : "turn", by });
      else if (factor) move({ kind: "zoom", factor });
      else if (event.key === "Escape") unmark();
    }

    const resizing = new ResizeObserver(() => want({ draft: true }));
    onMounted(() => resizing.observe(canvas.value));
    onBeforeUnmount(() => (resizing.disconnect(), clearTimeout(timer), (ui.playing = false)));
    watch(() => props.picture.revision, () => (ui.playing = false));
    watch([() => props.picture.revision, () => ui.preview], () => (unmark(), want({ draft: true })));
    watch(() => Object.values(dress()).join(), () => want({ draft: true }));
    watch(() => ui.playing, (playing) => (playing ? advance() : seen.error || want({ draft: false })));
    watch(() => ui.holdsTime, advance);
    watch(() => ui.chosenRow, light);
    expose({ move, seek });
    return { canvas, seen, unseen, press, slide, release, wheel, key, move, want, unmark, tell, ui };
  },
  template: `
    <div class="viewport">
      <canvas ref="canvas" tabindex="0" role="img" aria-label="The picture" :aria-busy="seen.isBusy"
        @pointerdown="press" @pointermove="slide" @pointerup="release" @pointercancel="release"
        @wheel.prevent="wheel" @keydown="key" @contextmenu.prevent />
      <template v-for="mark in seen.marks">
        <i v-if="mark.at" class="mark" :style="{ left: mark.at[0] / seen.ratio + 'px', top: mark.at[1] / seen.ratio + 'px' }">
          <span v-if="mark.label">{{ mark.label }}</span>
        </i>
      </template>
      <aside v-if="seen.card" class="facts" aria-label="Selection">
        <h3><i :style="{ background: seen.card.color }" />{{ seen.card.title }}</h3>
        <dl tabindex="0"><div v-for="[name, value] in seen.card.rows"><dt>{{ name }}</dt><dd>{{ value }}</dd></div></dl>
        <v-btn icon size="22" aria-label="Close" @click="unmark"><v-icon icon="mdi-close" size="15" /></v-btn>
      </aside>
      <p v-else class="facts hint">
        {{ ui.turning.some(Boolean) ? "Drag to turn, shift-drag to pan" : "Drag to pan" }}, scroll to zoom, click a point for its values
      </p>
      <div v-if="unseen" class="banner unseen" role="status">
        {{ unseen }} <v-btn v-if="seen.marks.length" size="small" color="primary" @click="move({ kind: 'home' })">Zoom out</v-btn>
      </div>
      <div v-if="seen.error" class="banner" role="alert">
        {{ seen.error }} <v-btn size="small" color="primary" @click="want()">Draw again</v-btn>
      </div>
      <div v-else-if="drawing || seen.waiting" class="banner late" role="status">
        <v-progress-circular indeterminate size="14" width="2" color="primary" /> {{ drawing || "Drawing" }}…
        <v-btn size="small" @click="tell('stop', { what: 'view' })">Stop</v-btn>
      </div>
    </div>`,
};
