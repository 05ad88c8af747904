// Starts the page, and keeps its state as the server sends it.
import App from "./app.js";
import "./clicks.js";

const field = { variant: "outlined", density: "compact", hideDetails: "auto", color: "primary" };

const state = Vue.shallowRef(null);
const lost = Vue.ref(false);
const socket = new WebSocket(new URL("ws", location.href.replace("http", "ws")));
socket.onmessage = ({ data }) => (state.value = { ...state.value, ...JSON.parse(data) });
socket.onclose = () => (lost.value = true);

const app = Vue.createApp({
  render: () => (lost.value ? Vue.h(App, { key: "lost", offline: true }) : state.value && Vue.h(App, state.value)),
});
app.use(
  Vuetify.createVuetify({
    theme: {
      themes: {
        light: { colors: { primary: "#2457c5", surface: "#ffffff", background: "#ffffff", error: "#b3261e" } },
        dark: { colors: { primary: "#8ab0ff", surface: "#1f232b", background: "#14171c", error: "#ff9d94" } },
      },
    },
    defaults: {
      global: { ripple: false },
      VBtn: { variant: "text", rounded: "lg" },
      VCard: { rounded: "lg" },
      VList: { density: "compact", slim: true },
      VTooltip: { location: "bottom", openDelay: 400 },
      VTextField: field,
      VSelect: field,
      VCombobox: field,
      VSwitch: { density: "compact", hideDetails: true, color: "primary" },
    },
  }),
);
// Vuetify makes the box around a select's input a second combobox, which has no name.
app.directive("one-combobox", (select) => select.querySelector(".v-field").removeAttribute("role"));
app.component("tp-app", App);
app.component("tp-tool", {
  props: { icon: String, label: String, pressed: { type: Boolean, default: undefined } },
  template: `
    <v-btn icon size="34" class="tool" :aria-label="label" :aria-pressed="pressed">
      <v-icon :icon="'mdi-' + icon" size="20" />
      <v-tooltip activator="parent" :text="label" />
    </v-btn>`,
});
app.mount("#app");
