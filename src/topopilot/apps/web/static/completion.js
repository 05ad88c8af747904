// What could come next in the message box, as the grammar gives it. The focus stays in the box.
import { ask, ui } from "./shared.js";

const { nextTick, reactive, watch } = Vue;

const REST_MS = 90;

/** The part of a completion to list: from the start of the word at which it leaves the text. */
function ending(whole, typed) {
  let same = 0;
  while (same < typed.length && whole[same] === typed[same]) same++;
  const start = whole.slice(0, same).search(/[^\s/]*$/);
  return { whole, begun: whole.slice(start, same), rest: whole.slice(same) };
}

export default {
  props: ["box"],
  setup(props) {
    const list = reactive({ options: [], active: -1, typed: "" });
    let timer;
    let latest = 0;

    function close() {
      clearTimeout(timer);
      latest++;
      Object.assign(list, { options: [], active: -1 });
    }
    async function suggest() {
      const [typed, request] = [ui.unsent, ++latest];
      if (props.box.selectionStart < typed.length) return close();
      const found = await ask("complete", { text: typed }).catch(() => []);
      if (request === latest) Object.assign(list, { options: found.map((one) => ending(one, typed)), active: -1, typed });
    }
    async function accept({ whole }) {
      close();
      ui.unsent = whole.endsWith("/") ? whole : `${whole} `;
      await nextTick();
      props.box.setSelectionRange(ui.unsent.length, ui.unsent.length);
      suggest();
    }
    function typing() {
      clearTimeout(timer);
      list.active = -1;
      if (props.box.value.trim()) timer = setTimeout(suggest, REST_MS);
      else close();
    }
    /** Enter sends the message, and Tab leaves the box, unless there is a choice for them to take. */
    function key(event) {
      const count = list.typed === ui.unsent ? list.options.length : 0;
      const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const chosen = count && (list.options[list.active] ?? (event.key === "Tab" && list.options.find((one) => one.begun)));
      if (event.isComposing || event.shiftKey) return;
      if (by && count) list.active = list.active < 0 && by < 0 ? count - 1 : (list.active + by + count) % count;
      else if (by > 0 && props.box.selectionStart === ui.unsent.length) suggest();
      else if (chosen && ["Tab", "Enter"].includes(event.key)) accept(chosen);
      else if (event.key === "Escape" && list.options.length) close();
      else return void (event.key === "Enter" && close());
      event.preventDefault();
      event.stopImmediatePropagation();
    }
    watch(() => props.box, (box) => {
      box?.addEventListener("keydown", key, { capture: true });
      box?.addEventListener("input", typing);
      box?.addEventListener("blur", close);
      box?.setAttribute("aria-autocomplete", "list");
      box?.setAttribute("aria-controls", "suggestions");
    }, { immediate: true });
    watch(() => ui.unsent, (text) => text || close());
    watch(() => list.active, (active) => {
      props.box.setAttribute("aria-activedescendant", active < 0 ? "" : `suggestion-${active}`);
      document.getElementById(`suggestion-${active}`)?.scrollIntoView({ block: "nearest" });
    });
    return { list, accept };
  },
  template: `
    <div v-show="list.options.length" class="suggestions" @mousedown.prevent>
      <ul id="suggestions" role="listbox" aria-label="Suggestions" tabindex="-1">
        <li v-for="(option, number) in list.options" :id="'suggestion-' + number" role="option"
          :aria-selected="number === list.active" @click="accept(option)"><b>{{ option.begun }}</b>{{ option.rest }}</li>
      </ul>
      <small>↑ ↓ choose, Tab takes, Esc closes</small>
    </div>`,
};
